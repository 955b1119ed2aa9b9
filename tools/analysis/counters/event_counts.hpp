// The events of counter groups, scaled up for the time in which they had no slot.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// A stretch in which the event ran for long enough to be scaled by itself.
struct CountedStretch {
  Period period;
  std::uint64_t count = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;

  std::optional<std::uint64_t> estimate() const;
};

/// One event on one thread.
struct EventCount {
  ThreadId thread = 0;
  std::string name;
  std::uint32_t group = 0;  ///< 0 for a figure of the thread itself, which is listed only if it is unavailable.
  CounterState state = CounterState::counting;
  std::string reason;
  std::vector<CountedStretch> stretches;
  CountedStretch total;

  /// The sum of its stretches' estimates. Empty if it never ran.
  std::optional<std::uint64_t> estimate() const;
  /// The part of the thread's CPU time in which it ran.
  double coverage() const;

  /// "counted", "not counted" or "unavailable".
  std::string_view status() const;
  /// Why it has no value, or why it stopped; else empty.
  std::string remark() const;
};

/// By thread, and then in the order in which the events were given.
std::vector<EventCount> count_events(const RankRecord& rank);

}  // namespace hccl_diag::collectives
