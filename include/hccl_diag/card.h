/* Ops that a host launches and its card runs later. They go to the capture alone. api.h has the rules that all calls
 * share. As in op.h, `comm` may be one of HCCL's own; without a capture such a call succeeds and does nothing.
 */
#ifndef HCCL_DIAG_CARD_H
#define HCCL_DIAG_CARD_H

#include "op.h"

#ifdef __cplusplus
extern "C" {
#endif

enum HcclDiagLaunchMode {
  HCCL_DIAG_LAUNCH_EAGER = 0,
  HCCL_DIAG_LAUNCH_CAPTURED = 1, /* It goes into a graph, and does not run now. */
  HCCL_DIAG_LAUNCH_REPLAY = 2    /* It stands for one replay of a graph that holds collectives of the communicator. */
};

typedef struct HcclDiagLaunch {
  uint32_t size;
  uint32_t mode;   /* HcclDiagLaunchMode. On one of HCCL's communicators, each mode counts its ops by itself. */
  uint32_t stream; /* A number from 1 to 255 for the stream, or 0. */
  /* The caller can follow one in this many ops on the card, or none if it is 0. They are chosen by their number, and
   * sends and receives by their number within the pair, so all ranks choose alike. */
  uint32_t follow_every;
  uint64_t begin; /* In ticks of hccl_diag_now. 0 is replaced by the present, so the items of a batch get one time. */

  /* These are set by the call. */
  HcclComm recorded_on; /* Ours. Unlike one of HCCL's, it is safe to use once the communicator is gone. */
  HcclDiagToken token;
  uint32_t is_followed; /* If so, report its card times, or end it as released. */
  uint32_t reserved;
} HcclDiagLaunch;

#define HCCL_DIAG_LAUNCH_INIT \
  { sizeof(HcclDiagLaunch), HCCL_DIAG_LAUNCH_EAGER, 0, 0, 0, NULL, 0, 0, 0 }

/* hccl_diag_op_begin for an op on a stream. One that is neither followed nor blocking is launch-only. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_op_launch(HcclComm comm, const HcclDiagOp* op, HcclDiagLaunch* launch);

enum HcclDiagCardStage { HCCL_DIAG_CARD_ARRIVED = 1, HCCL_DIAG_CARD_ENDED = 2 };

typedef struct HcclDiagCardTime {
  uint32_t size;
  uint32_t stage;      /* HcclDiagCardStage */
  uint32_t stream;     /* As at the launch. */
  uint32_t clock;      /* A number from 1 for the clock of `card_ns`, or 0 if the card gave no time. */
  uint64_t card_ns;    /* From any origin. Readers fit it to the host's clock. */
  uint64_t not_before; /* In ticks of hccl_diag_now: when it was last seen not to have happened, or 0. */
  uint64_t seen;       /* Likewise, when it was seen. 0 is the present. */
} HcclDiagCardTime;

#define HCCL_DIAG_CARD_TIME_INIT \
  { sizeof(HcclDiagCardTime), 0, 0, 0, 0, 0, 0 }

/* The caller has just seen that the card reached a followed op, or finished it. `comm` is the op's `recorded_on`. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_op_on_card(HcclComm comm, HcclDiagToken token, const HcclDiagCardTime* time);

enum HcclDiagCardNote {
  HCCL_DIAG_NOTE_FAULT = 1,           /* The card answered a question about its progress with the error `code`. */
  HCCL_DIAG_NOTE_RESUMED = 2,         /* Its open ops will never run. One of HCCL's counts its ops from 1 again. */
  HCCL_DIAG_NOTE_NAME_ASKED = 3,      /* The job asked for its name, as it does for fused operators. */
  HCCL_DIAG_NOTE_NO_EVENTS = 4,       /* The runtime has no events. */
  HCCL_DIAG_NOTE_NO_TIMESTAMPS = 5,   /* Its events tell no time. */
  HCCL_DIAG_NOTE_NO_CAPTURE_INFO = 6, /* It has graphs, but does not tell whether a stream is being captured. */
  HCCL_DIAG_NOTE_STOPPED = 7,         /* The runtime refused an event with `code`, so no further op is followed. */
  HCCL_DIAG_NOTE_OUT_OF_EVENTS = 8    /* The host ran so far ahead that some ops were not followed. */
};

HCCL_DIAG_EXPORT HcclResult hccl_diag_card_note(HcclComm comm, uint32_t note, int32_t code);

enum HcclDiagActivity { HCCL_DIAG_CARD_WAIT = 1, HCCL_DIAG_GRAPH_LAUNCH = 2 };

typedef struct HcclDiagSpan {
  uint32_t size;
  uint32_t activity; /* HcclDiagActivity */
  /* A communicator of ours on the thread's card. If it is null, one that we observe there is filled in; with none,
   * nothing is recorded. */
  HcclComm comm;
  uint64_t begin; /* Set by hccl_diag_span_begin. */
} HcclDiagSpan;

#define HCCL_DIAG_SPAN_INIT \
  { sizeof(HcclDiagSpan), 0, NULL, 0 }

/* What the calling thread does between these two calls. A thread has one span at a time. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_span_begin(HcclDiagSpan* span);
HCCL_DIAG_EXPORT HcclResult hccl_diag_span_end(const HcclDiagSpan* span);

typedef struct HcclDiagCreation {
  uint32_t size;
  uint32_t rank;
  uint32_t rank_count; /* 0 if unknown. */
  uint32_t reserved;
  const char* name;             /* The name that it is to get, or null. */
  uint64_t identity;            /* The same on all its ranks, and different for any other communicator. */
  HcclComm parent;              /* For a sub-communicator, HCCL's handle of its parent. Otherwise null. */
  const uint32_t* parent_ranks; /* Its `rank_count` members as ranks of the parent, or null. */
  const void* call_site;
} HcclDiagCreation;

#define HCCL_DIAG_CREATION_INIT \
  { sizeof(HcclDiagCreation), 0, 0, 0, NULL, 0, NULL, NULL, NULL }

/* Call these two around the call in which HCCL makes a communicator, which blocks until all its ranks have come.
 * `made` is HCCL's handle, or null if it failed. `pending` is null if nothing is recorded. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_creation_begin(const HcclDiagCreation* creation, HcclComm* pending);
HCCL_DIAG_EXPORT HcclResult hccl_diag_creation_end(HcclComm pending, HcclComm made);

/* Adds to what the capture states as its own cost: time on the job's threads, and CPU time of the caller's own. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_add_cost(uint64_t call_ns, uint64_t thread_ns);

#ifdef __cplusplus
}
#endif

#endif
