#include "actors/runtime/wait_limits.hpp"

#include <algorithm>

namespace hccl_diag::runtime {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

/// This is a little under 100 ms, because a sleep may last longer than was asked.
constexpr Duration allowance = milliseconds(96);
constexpr unsigned amount_bits = 24;
constexpr std::uint64_t amount_mask = (std::uint64_t{1} << amount_bits) - 1;

std::uint64_t tenth_of(TimePoint time) {
  return static_cast<std::uint64_t>(time.time_since_epoch() / milliseconds(100));
}

}  // namespace

Duration WaitedTime::add(TimePoint from, TimePoint to) {
  TimePoint covered = covered_until_;
  while (covered < to && !covered_until_.compare_exchange_weak(covered, to)) {
  }
  return std::max(to - std::max(from, covered), Duration::zero());
}

void StallWatch::note_wait(std::uint64_t progress, TimePoint from, TimePoint to) {
  const Duration waited = std::min(waited_.add(from, to), 2 * longest_slice);
  if (progress == progress_) {
    without_progress_ += waited.count();
  } else {
    without_progress_ = 0;
    progress_ = progress;
  }
}

Duration WaitBudget::remaining(TimePoint now) const {
  Duration left = allowance;
  for (const std::uint64_t entry : tenths_) {
    if ((entry >> amount_bits) + tenths_.size() > tenth_of(now)) left -= microseconds(entry & amount_mask);
  }
  return std::max(left, Duration::zero());
}

void WaitBudget::note_wait(TimePoint from, TimePoint to) {
  const auto waited = std::chrono::ceil<microseconds>(std::min(waited_.add(from, to), allowance));
  const std::uint64_t tenth = tenth_of(to);
  std::atomic<std::uint64_t>& entry = tenths_[tenth % tenths_.size()];
  const auto raised = [&](std::uint64_t old) {
    return (old >> amount_bits == tenth ? old : tenth << amount_bits) + static_cast<std::uint64_t>(waited.count());
  };
  for (std::uint64_t old = entry; !entry.compare_exchange_weak(old, raised(old));) {
  }
}

}  // namespace hccl_diag::runtime
