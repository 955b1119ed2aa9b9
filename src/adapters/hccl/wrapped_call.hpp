#pragma once

#include <hccl_diag/api.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace hccl_diag::wrapper {

/// Lives for one call of the job that we wrap, and measures what we add to it.
class WrappedCall {
 public:
  WrappedCall() : is_outermost_(depth++ == 0) { resume(); }
  WrappedCall(const WrappedCall&) = delete;
  WrappedCall& operator=(const WrappedCall&) = delete;
  ~WrappedCall() {
    pause();
    if (--depth == 0) hccl_diag_add_cost(static_cast<std::uint64_t>(own_time_.count()), 0);
  }

  /// False when CANN calls itself, as a Barrier calls AllReduce. Such a call is not recorded.
  bool is_outermost() const { return is_outermost_; }

  /// Calls the wrapped function, whose time does not count as our cost.
  auto forward(auto&& real) {
    pause();
    const auto result = real();
    resume();
    return result;
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Our work takes microseconds. In a longer stretch the thread was preempted, or the runtime made it wait for room on
  /// the stream, as it would have in the job's own call.
  static constexpr std::chrono::nanoseconds longest_stretch = std::chrono::microseconds(500);

  void resume() {
    if (is_outermost_) since_ = Clock::now();
  }
  void pause() {
    if (is_outermost_) own_time_ += std::min<std::chrono::nanoseconds>(Clock::now() - since_, longest_stretch);
  }

  static inline constinit thread_local std::uint32_t depth = 0;

  bool is_outermost_;
  Clock::time_point since_;
  std::chrono::nanoseconds own_time_{};
};

}  // namespace hccl_diag::wrapper
