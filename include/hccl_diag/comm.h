/* Communicators. api.h has the rules that all calls share. */
#ifndef HCCL_DIAG_COMM_H
#define HCCL_DIAG_COMM_H

#include "../hccl/hccl_diag_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A rank that is unknown or does not apply. */
#define HCCL_DIAG_NO_RANK UINT32_MAX

enum HcclDiagCommFlag {
  HCCL_DIAG_COMM_CAPTURE_ONLY = 1, /* Nothing of it goes to msprof. */
  HCCL_DIAG_COMM_LEGACY = 2        /* Not a V2 communicator: the calls of hccl_diag.h record nothing on it. */
};

typedef struct HcclDiagComm {
  uint32_t size;
  uint32_t flags;          /* HcclDiagCommFlag */
  const char* name;        /* 1 to 127 bytes. The same on all its ranks, and on no other communicator of the job. */
  uint32_t rank;           /* Below rank_count. */
  uint32_t rank_count;     /* At least 1. */
  uint32_t device;         /* 0 to 64. */
  uint32_t global_rank;    /* By default members[rank], else the launcher's rank, else `rank`. */
  const uint32_t* members; /* The global rank of each of its ranks, or null. */
  uint32_t dpu_stream;     /* The stream id of its DPU tasks. */
  uint32_t reserved;
} HcclDiagComm;

#define HCCL_DIAG_COMM_INIT \
  { sizeof(HcclDiagComm), 0, NULL, 0, 1, 0, HCCL_DIAG_NO_RANK, NULL, 0, 0 }

/* The first communicator starts the library. HCCL_E_UNAVAIL if 65,536 are alive. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_comm_create(const HcclDiagComm* description, HcclComm* comm);

/* Reports its pending tasks. The handle is never valid again. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_comm_destroy(HcclComm comm);

/* This rank and the number of ranks. Like the calls of op.h, it also takes a communicator of the real HCCL; for one of
 * those it gives HCCL_E_UNAVAIL unless a capture is being written. */
HCCL_DIAG_EXPORT HcclResult hccl_diag_comm_rank(HcclComm comm, uint32_t* rank, uint32_t* rank_count);

/* The streams that a fused compute and communication (MC2) kernel uses. */
typedef struct HcclDiagMc2 {
  uint32_t size;
  uint32_t parent_rank; /* This rank in the parent communicator. */
  uint32_t kfc_stream;
  uint32_t stream_count;
  const uint32_t* streams;
} HcclDiagMc2;

#define HCCL_DIAG_MC2_INIT \
  { sizeof(HcclDiagMc2), 0, 0, 0, NULL }

HCCL_DIAG_EXPORT HcclResult hccl_diag_report_mc2(HcclComm comm, const HcclDiagMc2* mc2);

#ifdef __cplusplus
}
#endif

#endif
