/* HCCL's profiling calls on the device (AICPU). They are not thread safe, and use the communicator that the running
 * kernel has acquired, whatever name they are given. On the host only the first two exist, and do nothing.
 */
#ifndef HCCL_HCOMM_DIAG_H
#define HCCL_HCOMM_DIAG_H

#include "hccl_diag_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Describes the bytes given to HcommRegOpInfo, in at most `size` bytes of text. */
typedef void (*HcommGetOpInfoCallback)(const void* opInfo, char* outPut, size_t size);

/* Saves up to 2048 bytes about the current op, for fault reports. */
HCCL_DIAG_EXPORT HcclResult HcommRegOpInfo(const char* commId, void* opInfo, size_t size);

/* Sets the function that describes the bytes saved last, should one of the op's tasks fault. */
HCCL_DIAG_EXPORT HcclResult HcommRegOpTaskException(const char* commId, HcommGetOpInfoCallback callback);

/* Reports the pending tasks and then the current op. */
HCCL_DIAG_EXPORT HcclResult HcommProfilingReportDeviceOp(const char* groupname);

/* Mark the first and the last task that a kernel issues on `thread`. */
HCCL_DIAG_EXPORT HcclResult HcommProfilingReportKernelStartTask(uint64_t thread, const char* groupname);
HCCL_DIAG_EXPORT HcclResult HcommProfilingReportKernelEndTask(uint64_t thread, const char* groupname);

#ifdef __cplusplus
}
#endif

#endif
