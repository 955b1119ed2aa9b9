#pragma once

#include <chrono>
#include <cstdint>

namespace hccl_diag {

/// The present in nanoseconds since 1970, as the times of a job are.
inline std::uint64_t wall_clock_now() {
  const std::chrono::nanoseconds since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(since_epoch.count());
}

}  // namespace hccl_diag
