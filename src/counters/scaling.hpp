#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace hccl_diag::counters {

/// value x part / whole without overflow, or 0 if `whole` is.
constexpr std::uint64_t share_of(std::uint64_t value, std::uint64_t part, std::uint64_t whole) {
  if (whole == 0) return 0;
  return static_cast<std::uint64_t>(std::min<__uint128_t>(__uint128_t{value} * part / whole, UINT64_MAX));
}

/// What an event would have counted had it run all the time. Empty if it never ran.
constexpr std::optional<std::uint64_t> scaled(std::uint64_t count, std::uint64_t enabled, std::uint64_t running) {
  return running == 0 ? std::nullopt : std::optional(share_of(count, enabled, running));
}

}  // namespace hccl_diag::counters
