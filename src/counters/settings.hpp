#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "counters/perf_events.hpp"
#include "support/environment.hpp"

namespace hccl_diag::counters {

/// Values of HCCL_DIAG_COUNTERS besides a list of groups, which includes the thread's own figures.
inline constexpr std::string_view no_counters = "none";
inline constexpr std::string_view thread_figures_only = "thread";

struct Settings {
  bool enabled = false;
  std::vector<PerfGroupSpec> groups;
  std::optional<std::uint32_t> slots;
  std::chrono::milliseconds period{20};

  /// Reads HCCL_DIAG_COUNTERS, HCCL_DIAG_COUNTER_SLOTS and HCCL_DIAG_COUNTER_PERIOD_MS.
  static Settings from(const Environment& environment);
};

}  // namespace hccl_diag::counters
