/* HCCL's profiling calls on the host, binary compatible with libhcomm's. Any thread may call them.
 *
 * An op is reported as Register, then its tasks and kernels, then ReportOp. docs/c-api.md lists the return codes.
 */
#ifndef HCCL_HCCL_DIAG_H
#define HCCL_HCCL_DIAG_H

#include "hccl_diag_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef HCOMM_ALG_TAG_LENGTH
#define HCOMM_ALG_TAG_LENGTH 288
#endif

/* Describes one op. 504 bytes. */
typedef struct HcclDfxOpInfo {
  struct {
    uint32_t version;
    uint32_t magicWord;
    uint32_t size;
    uint32_t reserved;
  } header;           /* Never read: HCCL sends zeros. */
  uint64_t beginTime; /* Output on the host: the clock at registration. */
  uint64_t endTime;
  uint32_t opMode;   /* 0 graph, 1 eager, 2 stream capture. */
  uint32_t opType;   /* HcclCMDType; HcclDiagOpKind has the same values. */
  uint32_t reduceOp; /* 0 sum, 1 product, 2 maximum, 3 minimum, 255 none. */
  uint32_t dataType; /* HcclDataType; HcclDiagDataType has the same values. */
  uint32_t outputType;
  uint64_t dataCount;
  uint32_t root;
  char algTag[HCOMM_ALG_TAG_LENGTH];
  int32_t engine;                 /* -1 none, 0 CPU, 1 CPU_TS, 2 AICPU, 3 AICPU_TS, 4 AIV, 5 CCU. */
  uint64_t cpuTsThread;           /* Device only: a thread handle. */
  uint32_t cpuWaitAicpuNotifyIdx; /* Device only: which of that thread's notifies the host waits on. */
  uint32_t cpuWaitAicpuNotifyId;  /* Output on the device: that notify's id. */
  uint64_t inputMemAddr;
  uint64_t inputMemSize;
  uint64_t outputMemAddr;
  uint64_t outputMemSize;
  int8_t reserve[96];
} HcclDfxOpInfo;

/* Makes the HcclDfxOpInfo at `hcclDfxOpInfo` the current op of the communicator named `commId`. */
HCCL_DIAG_EXPORT HcclResult HcclDfxRegOpInfoByCommId(char* commId, void* hcclDfxOpInfo);

/* Reports the pending tasks and then the current op, as launched between `beginTime` and now. */
HCCL_DIAG_EXPORT HcclResult HcclProfilingReportOp(HcclComm comm, uint64_t beginTime);

/* Report the kernel that this thread has just launched. */
HCCL_DIAG_EXPORT HcclResult HcclReportAicpuKernel(HcclComm comm, uint64_t beginTime, char* kernelName);
HCCL_DIAG_EXPORT HcclResult HcclReportAivKernel(HcclComm comm, uint64_t beginTime);

/* The clock of every time in these calls. */
HCCL_DIAG_EXPORT uint64_t HcommGetProfilingSysCycleTime(void);

#ifdef __cplusplus
}
#endif

#endif
