// The HCCL that the job has loaded, reached by its handle. RTLD_NEXT would not do: it finds nothing when Python loads
// HCCL privately, and in some layouts it finds libhccl_compat's fallbacks, which fail.
#pragma once

#include <atomic>
#include <cstdint>

#include "hccl/hcomm_diag.h"
#include "hccl_diag/api.h"

namespace hccl_diag::api {

/// A function that this release of HCCL lacks is null. So is one that leads back to us, as in an HCCL that links us in
/// place of its own module.
struct RealHccl {
  using StateCallback = HcclResult(HcclComm comm, int phase, void* context);

  decltype(HcclDfxRegOpInfoByCommId)* register_op = nullptr;
  decltype(HcclProfilingReportOp)* report_op = nullptr;
  decltype(HcclReportAicpuKernel)* report_aicpu_kernel = nullptr;
  decltype(HcclReportAivKernel)* report_aiv_kernel = nullptr;
  decltype(HcommGetProfilingSysCycleTime)* clock = nullptr;
  decltype(HcommRegOpInfo)* register_op_info = nullptr;
  decltype(HcommRegOpTaskException)* register_task_exception = nullptr;

  HcclResult (*name_of)(HcclComm comm, char* name) = nullptr;
  HcclResult (*rank_of)(HcclComm comm, std::uint32_t* rank) = nullptr;
  HcclResult (*size_of)(HcclComm comm, std::uint32_t* size) = nullptr;
  HcclResult (*comm_named)(const char* name, HcclComm* comm) = nullptr;
  HcclResult (*watch_comms)(const char* watcher, StateCallback* callback, void* context) = nullptr;
  HcclResult (*destroy)(HcclComm comm) = nullptr;

  bool is_observed = false;  ///< A capture is asked for. Otherwise calls are only forwarded.
};

inline constexpr RealHccl no_hccl;
inline constinit std::atomic<const RealHccl*> found_hccl = nullptr;

/// Searches the loaded libraries, which enters the kernel.
[[gnu::noinline, gnu::cold]] const RealHccl& look_for_real_hccl();

/// All null while the job has loaded no HCCL.
inline const RealHccl& real_hccl() {
  const RealHccl* found = found_hccl.load(std::memory_order_acquire);
  return found != nullptr ? *found : look_for_real_hccl();
}

}  // namespace hccl_diag::api
