/* Ops with a beginning and an end. Many may be open, and they may end in any order. They go to the capture alone.
 * api.h has the rules that all calls share.
 *
 * Where the job has loaded HCCL, `comm` may also be one of HCCL's own, and must then be alive. From such an op's
 * beginning until it is marked or ends, what HCCL registers on `comm` describes that op, and is not counted again.
 */
#ifndef HCCL_DIAG_OP_H
#define HCCL_DIAG_OP_H

#include "comm.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Below 128, the values of HcclCMDType. Every rank of a communicator must begin its collectives in one order. */
enum HcclDiagOpKind {
  HCCL_DIAG_BROADCAST = 1,
  HCCL_DIAG_ALL_REDUCE = 2,
  HCCL_DIAG_REDUCE = 3,
  HCCL_DIAG_SEND = 4,    /* Point to point. */
  HCCL_DIAG_RECEIVE = 5, /* Point to point. */
  HCCL_DIAG_ALL_GATHER = 6,
  HCCL_DIAG_REDUCE_SCATTER = 7,
  HCCL_DIAG_ALL_TO_ALL_V = 8,
  HCCL_DIAG_ALL_TO_ALL_VC = 9,
  HCCL_DIAG_ALL_TO_ALL = 10,
  HCCL_DIAG_GATHER = 11,
  HCCL_DIAG_SCATTER = 12,
  HCCL_DIAG_BATCH_SEND_RECEIVE = 13, /* Point to point. */
  HCCL_DIAG_BATCH_PUT = 14,          /* Point to point. */
  HCCL_DIAG_BATCH_GET = 15,          /* Point to point. */
  HCCL_DIAG_ALL_GATHER_V = 16,
  HCCL_DIAG_REDUCE_SCATTER_V = 17,
  HCCL_DIAG_HALF_ALL_TO_ALL_V = 20,
  HCCL_DIAG_FINALIZE = 100,
  HCCL_DIAG_BARRIER = 103,
  HCCL_DIAG_SCAN = 128,
  HCCL_DIAG_EXCLUSIVE_SCAN = 129,
  HCCL_DIAG_GATHER_V = 130,
  HCCL_DIAG_SCATTER_V = 131,
  HCCL_DIAG_NEIGHBOR_EXCHANGE = 132,
  HCCL_DIAG_COMM_SPLIT = 133, /* Any collective call that makes communicators of some of this one's ranks. */
  HCCL_DIAG_COMM_DUP = 134,
  HCCL_DIAG_PROBE = 135,        /* Point to point: waits for a message without taking it. */
  HCCL_DIAG_COMM_INIT_OP = 136, /* The making of the communicator itself. */
  HCCL_DIAG_GRAPH_REPLAY = 137,
  HCCL_DIAG_FILE_OPEN = 140,
  HCCL_DIAG_FILE_CLOSE = 141,
  HCCL_DIAG_FILE_READ = 142, /* Collective, as is a write. */
  HCCL_DIAG_FILE_WRITE = 143,
  HCCL_DIAG_FILE_CONTROL = 144, /* Any other collective call on a file. */
  HCCL_DIAG_WINDOW_CREATE = 145,
  HCCL_DIAG_WINDOW_FREE = 146,
  HCCL_DIAG_WINDOW_FENCE = 147,
  HCCL_DIAG_WINDOW_LOCK = 148, /* Point to point: waits for whoever holds the lock. */
  HCCL_DIAG_WINDOW_SYNC = 149  /* Point to point: waits for one-sided transfers, or for an epoch. */
};

/* The values of HcclDataType. */
enum HcclDiagDataType {
  HCCL_DIAG_INT8 = 0,
  HCCL_DIAG_INT16 = 1,
  HCCL_DIAG_INT32 = 2,
  HCCL_DIAG_FP16 = 3,
  HCCL_DIAG_FP32 = 4,
  HCCL_DIAG_INT64 = 5,
  HCCL_DIAG_UINT64 = 6,
  HCCL_DIAG_UINT8 = 7,
  HCCL_DIAG_UINT16 = 8,
  HCCL_DIAG_UINT32 = 9,
  HCCL_DIAG_FP64 = 10,
  HCCL_DIAG_BFP16 = 11,
  HCCL_DIAG_INT128 = 12,
  HCCL_DIAG_HIF8 = 14,
  HCCL_DIAG_FP8E4M3 = 15,
  HCCL_DIAG_FP8E5M2 = 16,
  HCCL_DIAG_FP8E8M0 = 17,
  HCCL_DIAG_OTHER_TYPE = 255
};

/* Below 4, the values of HcclReduceOp. */
enum HcclDiagReduceOp {
  HCCL_DIAG_SUM = 0,
  HCCL_DIAG_PRODUCT = 1,
  HCCL_DIAG_MAX = 2,
  HCCL_DIAG_MIN = 3,
  HCCL_DIAG_OTHER_REDUCE = 254,
  HCCL_DIAG_NO_REDUCE = 255
};

enum HcclDiagOpFlag {
  HCCL_DIAG_OP_BLOCKING = 1,   /* The thread waits from the op's beginning to its end. */
  HCCL_DIAG_OP_LAUNCH_ONLY = 2 /* Its end will not be reported. */
};

#define HCCL_DIAG_NO_TAG (-1)

typedef struct HcclDiagOp {
  uint32_t size;
  uint32_t kind;      /* HcclDiagOpKind */
  uint32_t flags;     /* HcclDiagOpFlag */
  uint32_t data_type; /* HcclDiagDataType */
  uint32_t reduce;    /* HcclDiagReduceOp */
  uint32_t root;      /* A rank of the communicator, as is `peer`. */
  uint32_t peer;      /* HCCL_DIAG_NO_RANK receives from anyone. */
  int32_t tag;
  uint64_t count;        /* Elements in one rank's block. For the uneven kinds, all that this rank contributes. */
  uint64_t bytes;        /* The same in bytes. 0 works it out from `count` and `data_type`. */
  const void* call_site; /* A return address in the application, or null. */
} HcclDiagOp;

#define HCCL_DIAG_OP_INIT                                                                                      \
  {                                                                                                            \
    sizeof(HcclDiagOp), 0, 0, HCCL_DIAG_OTHER_TYPE, HCCL_DIAG_NO_REDUCE, HCCL_DIAG_NO_RANK, HCCL_DIAG_NO_RANK, \
        HCCL_DIAG_NO_TAG, 0, 0, NULL                                                                           \
  }

/* Names an op within its communicator; its bits are private. 0 names none, and calls given it do nothing. */
typedef uint64_t HcclDiagToken;

HCCL_DIAG_EXPORT HcclResult hccl_diag_op_begin(HcclComm comm, const HcclDiagOp* op, HcclDiagToken* token);

enum HcclDiagOpMark {
  HCCL_DIAG_LAUNCHED = 1,    /* The call that started the op has returned, and the op runs on. */
  HCCL_DIAG_WAITING = 2,     /* This thread now blocks until the op ends. */
  HCCL_DIAG_WAITING_ANY = 3, /* This thread now blocks until one of the ops so marked ends. */
  HCCL_DIAG_RESUMED = 4      /* This thread has stopped waiting, though the op has not ended. */
};

HCCL_DIAG_EXPORT HcclResult hccl_diag_op_mark(HcclComm comm, HcclDiagToken token, uint32_t mark);

enum HcclDiagOutcome {
  HCCL_DIAG_COMPLETED = 0,
  HCCL_DIAG_FAILED = 1,
  HCCL_DIAG_CANCELLED = 2,
  HCCL_DIAG_SEEN_COMPLETE = 3, /* Found complete by polling: it ended at some earlier time. */
  HCCL_DIAG_RELEASED = 4       /* Nobody follows it any more, so its end is unknown. */
};

typedef struct HcclDiagOpEnd {
  uint32_t size;
  uint32_t outcome; /* HcclDiagOutcome */
  uint32_t peer;    /* For a receive or probe, who sent the message. For a cancelled receive, the peer that it named. */
  int32_t tag;      /* This and `bytes` count only if `peer` is given. */
  uint64_t bytes;
} HcclDiagOpEnd;

#define HCCL_DIAG_OP_END_INIT \
  { sizeof(HcclDiagOpEnd), HCCL_DIAG_COMPLETED, HCCL_DIAG_NO_RANK, HCCL_DIAG_NO_TAG, 0 }

/* A null `end` means that the op completed as it was described. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_op_end(HcclComm comm, HcclDiagToken token, const HcclDiagOpEnd* end);

/* Says that this rank now begins training step `step`. Any of its communicators will do. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_step(HcclComm comm, uint64_t step);

#ifdef __cplusplus
}
#endif

#endif
