#include "host/real_hccl.hpp"

#include <array>
#include <new>

#include "host/setup/settings.hpp"
#include "support/loaded_library.hpp"

namespace hccl_diag::api {
namespace {

/// The libraries that may hold HCCL's functions, the likeliest first.
class HcclLibraries {
 public:
  HcclLibraries() {
    libraries_[0] = LoadedLibrary::find("libhcomm.so");
    // A libhcomm.so may be a shim that puts us in front of the real one, whose file then has some other name.
    if (void (*function)() = nullptr; libraries_[0].bind(function, "HcclGetCommName")) {
      libraries_[1] = LoadedLibrary::containing(function);
    }
    // Older releases of CANN have everything in this one. In newer ones it leads on to libhccl_compat's fallbacks.
    if (!libraries_[1]) libraries_[2] = LoadedLibrary::find("libhccl.so");
  }

  bool any() const { return libraries_[0] || libraries_[2]; }

  template <class Function>
  bool bind(Function*& function, const char* symbol) const {
    for (const LoadedLibrary& library : libraries_) {
      if (library.bind(function, symbol) && !in_same_module(function, &look_for_real_hccl)) return true;
    }
    function = nullptr;
    return false;
  }

 private:
  std::array<LoadedLibrary, 3> libraries_;
};

RealHccl bind_all(const HcclLibraries& libraries) {
  RealHccl real;
  libraries.bind(real.register_op, "HcclDfxRegOpInfoByCommId");
  libraries.bind(real.report_op, "HcclProfilingReportOp");
  libraries.bind(real.report_aicpu_kernel, "HcclReportAicpuKernel");
  libraries.bind(real.report_aiv_kernel, "HcclReportAivKernel");
  libraries.bind(real.clock, "HcommGetProfilingSysCycleTime");
  libraries.bind(real.register_op_info, "HcommRegOpInfo");
  libraries.bind(real.register_task_exception, "HcommRegOpTaskException");
  libraries.bind(real.name_of, "HcclGetCommName");
  libraries.bind(real.rank_of, "HcclGetRankId");
  libraries.bind(real.size_of, "HcclGetRankSize");
  // The first is what HCCL's own Register uses; the public one searches fewer tables.
  if (!libraries.bind(real.comm_named, "HcomGetCommHandleByGroup")) {
    libraries.bind(real.comm_named, "HcclCommGetHandleWithName");
  }
  libraries.bind(real.watch_comms, "HcclCommRegCommStateCallback");
  libraries.bind(real.destroy, "HcclCommDestroy");
  real.is_observed = Settings::asks_for_capture(Environment());
  return real;
}

}  // namespace

const RealHccl& look_for_real_hccl() {
  const HcclLibraries libraries;
  const RealHccl* const made = libraries.any() ? new (std::nothrow) RealHccl(bind_all(libraries)) : nullptr;
  dlerror();  // Our failed searches are not the job's errors.
  if (made == nullptr) return no_hccl;
  const RealHccl* first = nullptr;
  if (found_hccl.compare_exchange_strong(first, made)) return *made;
  delete made;
  return *first;
}

}  // namespace hccl_diag::api
