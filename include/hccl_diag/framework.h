/* What a framework above the communication library knows: its groups, and where its interpreter spends its time.
 * It goes to the capture alone. api.h has the rules that all calls share.
 */
#ifndef HCCL_DIAG_FRAMEWORK_H
#define HCCL_DIAG_FRAMEWORK_H

#include "comm.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Starts the library, and gives a handle that stands for the whole process and is no communicator of the job. It
 * takes hccl_diag_step and hccl_diag_sample. Every call in one process gives the same handle. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_process(HcclComm* process);

/* Does what hccl_diag_step does with that handle, but never starts the library. So it is safe in a process that may be
 * no rank, such as a launcher or a data loader's worker. HCCL_E_UNAVAIL if nothing is being recorded yet. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_process_step(uint64_t step);

typedef struct HcclDiagGroup {
  uint32_t size;
  uint32_t rank_count;
  const char* name;        /* As HcclGetCommName will give it. */
  const char* label;       /* The framework's word for its role, the same on all its ranks, or null. */
  const uint32_t* members; /* The global rank of each of its ranks. */
} HcclDiagGroup;

#define HCCL_DIAG_GROUP_INIT \
  { sizeof(HcclDiagGroup), 0, NULL, NULL, NULL }

/* Describes the communicators of that name and size that the real HCCL makes from now on. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_describe_group(const HcclDiagGroup* group);

/* Names a frame together with its callers, and so a stack. 0 is the empty stack. */
typedef uint32_t HcclDiagStack;

/* Gives the stack in which `callers` have called `function`. Each call uses up one of a process's 131,071 frames, so
 * keep the result. After the last, the result is `callers` and the call gives HCCL_E_UNAVAIL. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_stack(HcclDiagStack callers, const char* function, const char* file,
                                            uint32_t line, HcclDiagStack* stack);

enum HcclDiagSampleKind {
  HCCL_DIAG_SAMPLED = 0,            /* The thread is in `stack`. Report this at least twice a second. */
  HCCL_DIAG_GARBAGE_COLLECTION = 1, /* A collection has just ended. */
  HCCL_DIAG_RAISED = 2,             /* The program ends by an exception from `stack`. */
  HCCL_DIAG_RETURNED = 3            /* The program has come to its end. */
};

typedef struct HcclDiagSample {
  uint32_t size;
  uint32_t kind;   /* HcclDiagSampleKind */
  uint32_t thread; /* The kernel's id of the thread that it concerns. */
  HcclDiagStack stack;
  uint64_t duration_ns; /* The time up to now that it stands for. */
} HcclDiagSample;

#define HCCL_DIAG_SAMPLE_INIT \
  { sizeof(HcclDiagSample), HCCL_DIAG_SAMPLED, 0, 0, 0 }

HCCL_DIAG_EXPORT HcclResult hccl_diag_sample(HcclComm process, const HcclDiagSample* sample);

#ifdef __cplusplus
}
#endif

#endif
