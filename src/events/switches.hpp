#pragma once

#include <bit>
#include <cstdint>

#include "events/process.hpp"

namespace hccl_diag {

/// Which bit of msprof's mask turns on what: as HCCL's code has it, or as its documentation does.
enum class SwitchTable : std::uint8_t { source, documented };

namespace profiler_mask {
inline constexpr std::uint64_t acl_api = 0x1;
inline constexpr std::uint64_t task_time_l1 = 0x2;
inline constexpr std::uint64_t task_time = 0x800;
inline constexpr std::uint64_t task_time_l2 = 0x2000;
}  // namespace profiler_mask

/// What is being recorded. It fits one atomic word, and each call is judged by the value that it saw.
struct alignas(8) Switches {
  /// The groups of records that msprof can ask for.
  enum Group : std::uint8_t { api = 1, op_spans = 2, task_spans = 4, details = 8, ccu_details = 16 };

  std::uint32_t epoch = 0;          ///< How many STARTs there have been.
  std::uint16_t details_epoch = 0;  ///< How often `details` has gone from off to on.
  std::uint8_t groups = 0;
  CaptureLevel capture = CaptureLevel::off;

  constexpr bool has(Group group) const { return (groups & group) != 0; }

  /// START only adds groups.
  constexpr Switches started(std::uint8_t added) const {
    const bool details_begin = !has(details) && (added & details) != 0;
    return {epoch + 1, static_cast<std::uint16_t>(details_epoch + (details_begin ? 1 : 0)),
            static_cast<std::uint8_t>(groups | added), capture};
  }
  constexpr Switches stopped() const { return {epoch, details_epoch, 0, capture}; }

  constexpr bool operator==(const Switches& other) const {
    return std::bit_cast<std::uint64_t>(*this) == std::bit_cast<std::uint64_t>(other);
  }
};

constexpr std::uint8_t groups_of(std::uint64_t mask, SwitchTable table) {
  using namespace profiler_mask;
  const auto on = [&](std::uint64_t bits, unsigned groups) { return (mask & bits) != 0 ? groups : 0U; };
  const unsigned in_both = on(acl_api, Switches::api) | on(task_time_l1, Switches::task_spans | Switches::details);
  return static_cast<std::uint8_t>(
      table == SwitchTable::source
          ? in_both | on(task_time, Switches::task_spans) | on(task_time_l1, Switches::ccu_details)
          : in_both | on(acl_api | task_time, Switches::op_spans) | on(task_time_l2, Switches::ccu_details));
}

/// msprof has started. All calls of earlier epochs have been dealt with.
struct ProfilerStart {
  std::uint64_t mask = 0;
  std::uint8_t groups = 0;  ///< The groups that this mask turns on by itself.
  std::uint32_t epoch = 0;
};

}  // namespace hccl_diag
