#pragma once

#include <chrono>

namespace hccl_diag::runtime {

using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = Clock::duration;

inline constexpr TimePoint never = TimePoint::max();

}  // namespace hccl_diag::runtime
