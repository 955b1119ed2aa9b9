/* The tasks that an op puts on streams. api.h has the rules that all calls share. */
#ifndef HCCL_DIAG_TASK_H
#define HCCL_DIAG_TASK_H

#include "op.h"

#ifdef __cplusplus
extern "C" {
#endif

enum HcclDiagTaskType {
  HCCL_DIAG_TASK_SDMA = 0,
  HCCL_DIAG_TASK_RDMA = 1,
  HCCL_DIAG_TASK_REDUCE_INLINE = 2,
  HCCL_DIAG_TASK_REDUCE_TBE = 3,
  HCCL_DIAG_TASK_NOTIFY_RECORD = 4,
  HCCL_DIAG_TASK_NOTIFY_WAIT = 5,
  HCCL_DIAG_TASK_SEND_NOTIFY = 6,
  HCCL_DIAG_TASK_SEND_PAYLOAD = 7,
  HCCL_DIAG_TASK_WRITE_WITH_NOTIFY = 8,
  HCCL_DIAG_TASK_WRITE_REDUCE_WITH_NOTIFY = 9,
  HCCL_DIAG_TASK_CCU = 10,
  HCCL_DIAG_TASK_AICPU_KERNEL = 11,
  HCCL_DIAG_TASK_AICPU_REDUCE = 12,
  HCCL_DIAG_TASK_AIV = 13,
  HCCL_DIAG_TASK_UB_INLINE_WRITE = 14,
  HCCL_DIAG_TASK_UB_REDUCE_INLINE = 15,
  HCCL_DIAG_TASK_UB = 16,
  HCCL_DIAG_TASK_DPU_KERNEL = 17,
  HCCL_DIAG_TASK_DPU_THREAD_FENCE = 18,
  HCCL_DIAG_TASK_DPU_CHANNEL_FENCE = 19,
  HCCL_DIAG_TASK_DPU_INLINE_WRITE = 20,
  HCCL_DIAG_TASK_DPU_NOTIFY_WAIT = 21,
  HCCL_DIAG_TASK_DPU_WRITE_WITH_NOTIFY = 22
};

enum HcclDiagLink {
  HCCL_DIAG_LINK_ON_CHIP = 0,
  HCCL_DIAG_LINK_HCCS = 1,
  HCCL_DIAG_LINK_PCIE = 2,
  HCCL_DIAG_LINK_ROCE = 3,
  HCCL_DIAG_LINK_SIO = 4,
  HCCL_DIAG_LINK_HCCS_SWITCH = 5,
  HCCL_DIAG_LINK_STANDARD_ROCE = 6,
  HCCL_DIAG_LINK_UB = 7,
  HCCL_DIAG_LINK_UBOE = 8,
  HCCL_DIAG_LINK_UNKNOWN = 9
};

enum HcclDiagTaskFlag {
  HCCL_DIAG_TASK_MAIN_STREAM = 1, /* It runs on the op's main stream. */
  HCCL_DIAG_TASK_DPU_IDS = 2,     /* The library sets `stream` to the DPU stream, and `id` to that stream's next. */
  HCCL_DIAG_TASK_ENDS_NOW = 4     /* The library sets `end` from the clock. */
};

enum HcclDiagCcuKind { HCCL_DIAG_CCU_TASK = 0, HCCL_DIAG_CCU_WAIT = 1, HCCL_DIAG_CCU_GROUP = 2 };

#define HCCL_DIAG_CCU_CHANNELS 16

/* One step of a CCU task. All of a task's details must have the same `size`. */
typedef struct HcclDiagCcuDetail {
  uint32_t size;
  uint32_t kind; /* HcclDiagCcuKind. msprof gets no others. */
  const char* name;
  uint64_t bytes; /* GROUP */
  uint32_t cke;   /* WAIT */
  uint32_t mask;  /* WAIT */
  uint16_t instruction;
  uint8_t die;
  uint8_t mission;
  uint8_t reduce;      /* GROUP */
  uint8_t input_type;  /* GROUP */
  uint8_t output_type; /* GROUP */
  uint8_t channel_count;
  uint16_t channels[HCCL_DIAG_CCU_CHANNELS];
  uint32_t channel_peers[HCCL_DIAG_CCU_CHANNELS];
} HcclDiagCcuDetail;

/* clang-format off */
#define HCCL_DIAG_CCU_DETAIL_INIT { sizeof(HcclDiagCcuDetail), 0, NULL, 0, 0, 0, 0, 0, 0, 255, 255, 255, 0, {0}, {0} }
/* clang-format on */

typedef struct HcclDiagTask {
  uint32_t size;
  uint8_t type;   /* HcclDiagTaskType */
  uint8_t link;   /* HcclDiagLink */
  uint16_t flags; /* HcclDiagTaskFlag */
  uint32_t stream;
  uint32_t id;
  uint64_t begin; /* Times come from hccl_diag_now. */
  uint64_t end;
  uint64_t source; /* Addresses. */
  uint64_t destination;
  uint64_t bytes;
  uint64_t notify;  /* Pairs a NOTIFY_RECORD with its NOTIFY_WAIT. */
  HcclDiagToken op; /* 0 is the op that was registered or begun last. */
  uint32_t peer;    /* HCCL_DIAG_NO_RANK for a local task. */
  uint32_t ccu_count;
  const HcclDiagCcuDetail* ccu;
} HcclDiagTask;

#define HCCL_DIAG_TASK_INIT \
  { sizeof(HcclDiagTask), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, HCCL_DIAG_NO_RANK, 0, NULL }

/* The capture gets the task at once; msprof gets it when the op is reported. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_add_task(HcclComm comm, const HcclDiagTask* task);

/* The steps of the calls in hccl_diag.h, for a library that takes them one at a time. */
enum HcclDiagReportKind {
  HCCL_DIAG_REPORT_TASKS = 1,  /* The pending tasks. */
  HCCL_DIAG_REPORT_OP = 2,     /* The current op, without its tasks. */
  HCCL_DIAG_REPORT_KERNEL = 3, /* A kernel's launch, without adding a task. */
  HCCL_DIAG_REPORT_RESET = 4   /* If task details were switched on since the last reset, discards the pending tasks. */
};

enum HcclDiagReportFlag {
  HCCL_DIAG_REPORT_CACHED = 1,  /* Part of a graph: send it again whenever profiling starts. */
  HCCL_DIAG_REPORT_HOST_API = 2 /* OP: the application called it, so it has API records too. */
};

typedef struct HcclDiagReport {
  uint32_t size;
  uint32_t kind;    /* HcclDiagReportKind */
  uint32_t flags;   /* HcclDiagReportFlag */
  uint32_t thread;  /* The thread id for its records. 0 is the calling thread. */
  uint64_t begin;   /* OP and KERNEL last from here to now. */
  const char* name; /* KERNEL */
} HcclDiagReport;

#define HCCL_DIAG_REPORT_INIT \
  { sizeof(HcclDiagReport), 0, 0, 0, 0, NULL }

HCCL_DIAG_EXPORT HcclResult hccl_diag_report(HcclComm comm, const HcclDiagReport* report);

#ifdef __cplusplus
}
#endif

#endif
