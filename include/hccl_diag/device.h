/* libhcomm_diag, the device side: what the card's kernel library tells it besides the calls of <hccl/hcomm_diag.h>.
 *
 * It must be built into that library, which alone knows the threads and queues. One thread makes all calls. Structs
 * and errors follow the rules in api.h. Only the calls that create a communicator or add a thread allocate memory.
 */
#ifndef HCCL_DIAG_DEVICE_H
#define HCCL_DIAG_DEVICE_H

#include "../hccl/hccl_diag.h"
#include "../hccl/hcomm_diag.h"
#include "control.h"
#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The facts that HCCL keeps in private objects. A `thread` is the handle that the calls of hcomm_diag.h are given. */
typedef struct HcclDiagDeviceAdapter {
  uint32_t size;
  uint32_t chip;            /* HcclDiagChip */
  uint32_t task_exceptions; /* Non-zero if task faults are reported: ops are then registered with profiling off too. */
  uint32_t reserved;

  /* The communicator that the running kernel has acquired, or null. */
  HcclComm (*current_comm)(void);
  /* The id of the thread's notify number `index`. An error if it has none. */
  HcclResult (*notify_id)(uint64_t thread, uint32_t index, uint32_t* id);
  /* The task that the thread's send queue will issue next, and the one that it issued last. */
  HcclResult (*next_task)(uint64_t thread, uint32_t* task, uint32_t* stream);
  HcclResult (*last_task)(uint64_t thread, uint32_t* task, uint32_t* stream);

  /* The running AICPU kernel's own ids; 0 on success. If null, aicpu::GetTaskAndStreamId is asked. */
  int32_t (*kernel_ids)(uint64_t* task, uint32_t* stream);
  /* If null, the CPU's counter is read. */
  uint64_t (*now)(void);
} HcclDiagDeviceAdapter;

#define HCCL_DIAG_DEVICE_ADAPTER_INIT \
  { sizeof(HcclDiagDeviceAdapter), HCCL_DIAG_CHIP_950, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL }

/* The first four functions are required. Until this is called, there is no current communicator. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_set_adapter(const HcclDiagDeviceAdapter* adapter);

/* Uses the description's name, rank and rank_count. HCCL_DIAG_COMM_LEGACY marks a 910-series communicator, the only
 * kind that takes HcommRegOpInfo. HCCL_E_PROFILING if the process has no profiler functions. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_comm_create(const HcclDiagComm* description, HcclComm* comm);

/* Discards its pending tasks. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_comm_destroy(HcclComm comm);

/* Gives the thread a queue of 2176 tasks, unless it has one. Threads are reported in the order they were added. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_add_thread(HcclComm comm, uint64_t thread);

enum HcclDiagTransport {
  HCCL_DIAG_TRANSPORT_SDMA = 0,
  HCCL_DIAG_TRANSPORT_RDMA = 1,
  HCCL_DIAG_TRANSPORT_LOCAL = 2,
  HCCL_DIAG_TRANSPORT_UB = 3,
  HCCL_DIAG_TRANSPORT_ROCE = 4
};

typedef struct HcclDiagDeviceTask {
  uint32_t size;
  uint8_t type;      /* HcclDiagTaskType */
  uint8_t link;      /* HcclDiagLink */
  uint8_t transport; /* HcclDiagTransport */
  uint8_t reduce;    /* HcclDiagReduceOp, for the tasks that reduce. */
  uint32_t stream;   /* The send queue's id. */
  uint32_t id;
  uint32_t peer; /* HCCL_DIAG_NO_RANK for a local task. */
  uint32_t notify;
  uint64_t source;
  uint64_t destination;
  uint64_t bytes;
} HcclDiagDeviceTask;

#define HCCL_DIAG_DEVICE_TASK_INIT \
  { sizeof(HcclDiagDeviceTask), 0, 0, HCCL_DIAG_TRANSPORT_LOCAL, 0, 0, 0, HCCL_DIAG_NO_RANK, 0, 0, 0, 0 }

/* Queues a task of the current op. A full queue is reported first. HCCL_E_PTR if the thread was not added. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_add_task(HcclComm comm, uint64_t thread, const HcclDiagDeviceTask* task);

/* Reports the pending tasks, or discards them if task details are off. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_report_tasks(HcclComm comm);

/* Reads the profiler's switches, if it is one that does not call back. Each kernel's start does this too. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_poll(void);

/* For a task that faulted: writes what the callback of HcommRegOpTaskException makes of its op's saved bytes, always
 * terminated. HCCL_E_NOT_FOUND if the op had no callback, or if the task or the bytes have since been overwritten. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_describe_task(HcclComm comm, uint32_t stream, uint32_t id, char* text,
                                                           size_t size);

/* Only `refused_records` can be above 0. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_device_get_loss(HcclDiagLoss* loss);

#ifdef __cplusplus
}
#endif

#endif
