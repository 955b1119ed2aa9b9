// What libhccl calls where libhcomm is too old to have these functions.
#include <cstdio>

#define FALLBACK(name)                                               \
  extern "C" [[gnu::weak, gnu::visibility("default")]] long name() { \
    std::puts("fallback for " #name);                                \
    return -1;                                                       \
  }

FALLBACK(HcclDfxRegOpInfoByCommId)
FALLBACK(HcclProfilingReportOp)
FALLBACK(HcclReportAicpuKernel)
FALLBACK(HcclReportAivKernel)
FALLBACK(HcommGetProfilingSysCycleTime)
