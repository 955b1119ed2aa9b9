#pragma once

#include <chrono>
#include <cstdint>

namespace hccl_diag {

/// Returns the current time in nanoseconds since 1970, which is the unit of all times in the job model.
inline std::uint64_t wall_clock_now() {
  const std::chrono::nanoseconds since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(since_epoch.count());
}

}  // namespace hccl_diag
