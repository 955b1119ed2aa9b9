#pragma once

#include <compare>
#include <cstdint>

namespace hccl_diag {

/// Inside the job, ticks of the process's clock. Read from a capture, nanoseconds since 1970 by that host's clock.
/// 0 means unknown.
using Time = std::uint64_t;

using Rank = std::uint32_t;
inline constexpr Rank no_rank = UINT32_MAX;

inline constexpr std::int32_t no_tag = -1;

/// The kernel's id of a thread.
using ThreadId = std::uint32_t;

/// Counts a process's communicators from 1, and is never reused.
using CommId = std::uint32_t;
inline constexpr CommId no_comm = 0;

/// Stands for a string within one process. 0 is the empty string.
enum class NameId : std::uint32_t { none };

inline constexpr std::uint32_t device_count = 65;

/// Names an op within its communicator. Collectives count from 1, dropped ones included, so the same number is the
/// same op on every rank. Point-to-point calls have a count of their own.
struct OpId {
  std::uint64_t token = 0;

  static constexpr OpId collective(std::uint64_t number) { return {number << 1}; }
  static constexpr OpId point_to_point(std::uint64_t number) { return {number << 1 | 1}; }

  constexpr std::uint64_t number() const { return token >> 1; }
  constexpr bool is_point_to_point() const { return (token & 1) != 0; }
  constexpr explicit operator bool() const { return token != 0; }
  constexpr auto operator<=>(const OpId&) const = default;
};

}  // namespace hccl_diag
