#pragma once

#include <algorithm>
#include <cstdint>

#include "events/process.hpp"

namespace hccl_diag::capture {

/// Turns ticks near one anchor into nanoseconds since 1970. The result follows the steady clock from the process's
/// start on, so that setting the host's date does not make it jump.
class TimeScale {
 public:
  /// Leaves ticks as they are.
  TimeScale() = default;

  TimeScale(const Anchor& start, const Anchor& near)
      : ticks_(near.ticks), ns_(start.wall_ns + (near.steady_ns - start.steady_ns)) {
    if (near.ticks > start.ticks && near.steady_ns > start.steady_ns) {
      const auto elapsed = static_cast<double>(near.steady_ns - start.steady_ns);
      excess_per_tick_ = elapsed / static_cast<double>(near.ticks - start.ticks) - 1;
    }
  }

  /// When the anchor was taken.
  Time anchor_ns() const { return ns_; }

  Time to_ns(Time ticks) const {
    if (ticks == 0) return 0;
    constexpr double far = 4e18;
    const std::uint64_t distance = ticks - ticks_;
    const double excess = static_cast<double>(static_cast<std::int64_t>(distance)) * excess_per_tick_;
    return ns_ + distance + static_cast<std::uint64_t>(static_cast<std::int64_t>(std::clamp(excess, -far, far)));
  }

 private:
  Time ticks_ = 0;
  Time ns_ = 0;
  double excess_per_tick_ = 0;  ///< Nanoseconds per tick, less one: a clock that counts nanoseconds stays exact.
};

}  // namespace hccl_diag::capture
