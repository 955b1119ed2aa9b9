// The limits on how long the job's threads may wait for us. Any thread may use these classes. Time during which several
// threads wait is counted once.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "actors/runtime/time.hpp"
#include "actors/runtime/wait_word.hpp"

namespace hccl_diag::runtime {

/// A wait times out after this long without progress.
inline constexpr Duration stall_limit = std::chrono::seconds(2);

/// A wait is made of slices no longer than this.
inline constexpr Duration longest_slice = std::chrono::milliseconds(20);

/// Measures the union of overlapping waits.
class WaitedTime {
 public:
  /// Returns the part of this slice that no earlier slice covered.
  Duration add(TimePoint from, TimePoint to);

 private:
  std::atomic<TimePoint> covered_until_{TimePoint()};
};

/// Tells a slow pipeline from one that has stopped. It counts only time spent waiting, so neither an idle hour nor a
/// process that was suspended looks like a stall.
class StallWatch {
 public:
  /// `progress` is any count that the pipeline raises as it works.
  void note_wait(std::uint64_t progress, TimePoint from, TimePoint to);
  bool has_stalled(std::uint64_t progress) const {
    return progress == progress_ && without_progress_ >= stall_limit.count();
  }

 private:
  WaitedTime waited_;
  std::atomic<std::uint64_t> progress_ = 0;
  std::atomic<Duration::rep> without_progress_ = 0;
};

/// Keeps waiting within 100 ms in any second.
class WaitBudget {
 public:
  Duration remaining(TimePoint now) const;
  void note_wait(TimePoint from, TimePoint to);

 private:
  /// Microseconds waited in each tenth of a second, with that tenth's number above them.
  std::array<std::atomic<std::uint64_t>, 11> tenths_{};
  WaitedTime waited_;
};

/// Polls `is_through` until another of the job's threads has left its lane. That takes nanoseconds unless the thread
/// was preempted, so this spins briefly and then sleeps. Returns false after `stall_limit` of sleep.
bool await_other_caller(auto&& is_through) {
  for (int spins = 0; spins < 200; ++spins) {
    if (is_through()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  WaitWord never_notified;
  Duration nap = std::chrono::microseconds(20);
  for (Duration slept{}; slept < stall_limit; slept += nap) {
    never_notified.wait(0, nap);
    if (is_through()) return true;
    nap = std::min<Duration>(2 * nap, std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace hccl_diag::runtime
