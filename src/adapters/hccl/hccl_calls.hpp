// HCCL's public calls, as far as we wrap them. Enums are passed as 32-bit numbers, and opaque structs as `void*`.
#pragma once

#include <hccl/hccl_diag_types.h>

#include <atomic>
#include <cstdint>

namespace hccl_diag::wrapper {

using Stream = void*;

struct SendReceiveItem {
  std::uint32_t is_receive;
  void* buffer;
  std::uint64_t count;
  std::uint32_t type;
  std::uint32_t peer;
};

/// The function of that name in the job's HCCL, or null. It searches the loaded libraries each time.
void* find_in_hccl(const char* name);

/// Warns, the first time, that the job has called a function which its HCCL lacks.
HcclResult refuse_missing(const char* name);

/// One of HCCL's functions, found when it is first called: HCCL may be loaded long after us.
template <class Function>
class RealCall {
 public:
  constexpr explicit RealCall(const char* name) : name_(name) {}

  HcclResult operator()(auto... arguments) {
    Function* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) [[unlikely]] {
      function_ = function = reinterpret_cast<Function*>(find_in_hccl(name_));
      if (function == nullptr) return refuse_missing(name_);
    }
    return function(arguments...);
  }

 private:
  const char* name_;
  std::atomic<Function*> function_ = nullptr;
};

}  // namespace hccl_diag::wrapper

/// Inside the wrapper of `name`, declares `real` as HCCL's own.
#define HCCL_DIAG_DECLARE_REAL(name) static constinit ::hccl_diag::wrapper::RealCall<decltype(name)> real(#name)
