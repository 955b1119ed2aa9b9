#pragma once

#include <chrono>

namespace hccl_diag {

/// The first multiple of `period` after `now`. Timers set this way share one wake-up. They also interrupt all ranks of
/// a host at the same moment, so ranks that wait for each other are delayed once, and not once for each rank.
inline std::chrono::steady_clock::time_point next_beat(std::chrono::steady_clock::time_point now,
                                                       std::chrono::steady_clock::duration period) {
  return now - now.time_since_epoch() % period + period;
}

}  // namespace hccl_diag
