#pragma once

#include <vector>

#include "analysis/hang/roster.hpp"

namespace hccl_diag::collectives::hang {

/// Where one rank stands when the data ends.
struct Standing {
  const RankRecord* record = nullptr;  ///< Null if there is no data.

  std::vector<RankCall> held_by;  ///< A thread blocks on these, or they are first in its device's queue.
  std::vector<RankCall> pending;  ///< Other unfinished calls, which may or may not hold it up.
  RankCall last;

  Time seen = 0;   ///< When it last was known to exist.
  Time quiet = 0;  ///< How long before that it last made progress. `end_of_time` in a dump, which has no clock.

  bool has_queue = false;      ///< It hands calls to a device, and never says when it waits.
  bool is_hidden = false;      ///< A gap covers the time since its last call.
  bool has_finished = false;   ///< It ended in order, or has nothing left to communicate.
  bool replays_graph = false;  ///< Its silence may be that of a graph's replay.

  bool is_held_by(const Call* call) const;
  bool is_alive() const { return record != nullptr && record->life.alive == true && !record->life.exit; }
  /// A crash ring or an exit mark shows that its process is no more.
  bool is_gone() const { return record != nullptr && (record->life.exit || record->life.alive == false); }
  bool is_frozen() const;
};

/// By global rank, for all of the job's ranks.
std::vector<Standing> standings_of(const Roster& roster);

/// The longest time that any rank has lately spent in one call, or between two.
Time longest_recent_pause(const Job& job);

}  // namespace hccl_diag::collectives::hang
