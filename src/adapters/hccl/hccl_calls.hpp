// The public calls of HCCL and of Ascend's runtime, as far as we wrap them. Enums are passed as 32-bit numbers, and
// opaque structs as `void*`.
#pragma once

#include <hccl/hccl_diag_types.h>

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace hccl_diag::wrapper {

using Stream = void*;

struct SendReceiveItem {
  std::uint32_t is_receive;
  void* buffer;
  std::uint64_t count;
  std::uint32_t type;
  std::uint32_t peer;
};

inline bool is_of_runtime(std::string_view name) { return name.starts_with("acl"); }

/// The function of that name in the job's HCCL or runtime, or null. It searches the loaded libraries each time.
void* find_wrapped(const char* name);

/// The same, but it goes on to every library that is loaded, under whatever name and however privately.
void* find_anywhere(const char* name);

/// Warns, the first time, that the job has called a function which its CANN lacks. Returns the code for that.
std::int32_t refuse_missing(const char* name);

/// One of CANN's functions, found when it is first called: CANN may be loaded long after us.
template <class Function>
class RealCall {
 public:
  constexpr explicit RealCall(const char* name) : name_(name) {}

  auto operator()(auto... arguments) {
    using Result = std::invoke_result_t<Function, decltype(arguments)...>;
    Function* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) [[unlikely]] {
      function_ = function = reinterpret_cast<Function*>(find_anywhere(name_));
      if (function == nullptr) return static_cast<Result>(refuse_missing(name_));
    }
    return function(arguments...);
  }

 private:
  const char* name_;
  std::atomic<Function*> function_ = nullptr;
};

}  // namespace hccl_diag::wrapper

/// Inside the wrapper of `name`, declares `real` as CANN's own.
#define HCCL_DIAG_DECLARE_REAL(name) static constinit ::hccl_diag::wrapper::RealCall<decltype(name)> real(#name)
