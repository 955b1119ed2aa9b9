/* Calls that concern the whole process. api.h has the rules that all calls share. */
#ifndef HCCL_DIAG_CONTROL_H
#define HCCL_DIAG_CONTROL_H

#include "../hccl/hccl_diag_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Ticks of the library's clock: the profiler's, else our own if a capture is being written, else always 0. */
HCCL_DIAG_EXPORT uint64_t hccl_diag_now(void);

enum HcclDiagChip {
  HCCL_DIAG_CHIP_910B = 1,
  HCCL_DIAG_CHIP_910_93 = 2,
  HCCL_DIAG_CHIP_950 = 3,
  HCCL_DIAG_CHIP_960 = 4
};

/* Decides the return codes of legacy communicators. Until it is called, the Ascend runtime is asked. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_set_chip(uint32_t chip);

/* Questions about the calling thread. Each returns 0 on success. Where one is null, the Ascend runtime is asked. */
typedef struct HcclDiagRuntime {
  uint32_t size;
  uint32_t reserved;
  /* The task it launched last. With no runtime both ids are 0. */
  int32_t (*last_task)(uint32_t* task, uint32_t* stream);
  /* Chooses among communicators of one name. With no runtime, the device of the last one that the thread created. */
  int32_t (*current_device)(int32_t* device);
} HcclDiagRuntime;

#define HCCL_DIAG_RUNTIME_INIT \
  { sizeof(HcclDiagRuntime), 0, NULL, NULL }

HCCL_DIAG_EXPORT HcclResult hccl_diag_set_runtime(const HcclDiagRuntime* runtime);

/* Returns when all earlier calls have reached the backends, or with HCCL_E_TIMEOUT after 2 s without progress. Tasks
 * that wait for their op's report stay pending. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_flush(void);

/* Call it just before _exit, which runs no exit handlers; `hccl-diag record` does so for its jobs. It flushes. If
 * `status` is 0 and no blocking op is open, it also marks a clean exit, and nothing is recorded afterwards. A signal
 * handler may call it, but not a child of vfork. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_before_exit(int status);

/* Totals since the process started. */
typedef struct HcclDiagLoss {
  uint32_t size;
  uint32_t reserved;
  uint64_t dropped_calls;      /* Their lane was full. */
  uint64_t abandoned_messages; /* Still on their way when a flush, a STOP or the exit gave up waiting. */
  uint64_t refused_records;    /* libprofapi refused them, or they were too late for it. */
  uint64_t uncached_records;   /* The graph cache was full, so a later START will not replay them. */
  uint64_t unwritten_events;   /* The capture could not be written. */
} HcclDiagLoss;

#define HCCL_DIAG_LOSS_INIT \
  { sizeof(HcclDiagLoss), 0, 0, 0, 0, 0, 0 }

HCCL_DIAG_EXPORT HcclResult hccl_diag_get_loss(HcclDiagLoss* loss);

#ifdef __cplusplus
}
#endif

#endif
