// How long the job's threads may wait for us. Any thread may use these, and time in which several wait counts once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "actors/runtime/time.hpp"

namespace hccl_diag::runtime {

inline constexpr Duration stall_limit = std::chrono::seconds(2);

/// A wait is made of slices no longer than this.
inline constexpr Duration longest_slice = std::chrono::milliseconds(20);

/// Measures the union of overlapping waits.
class WaitedTime {
 public:
  /// The part of a slice that no earlier one covered.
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
  bool has_stalled(std::uint64_t progress) const { return progress == progress_ && in_vain_ >= stall_limit.count(); }

 private:
  WaitedTime waited_;
  std::atomic<std::uint64_t> progress_ = 0;
  std::atomic<Duration::rep> in_vain_ = 0;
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

}  // namespace hccl_diag::runtime
