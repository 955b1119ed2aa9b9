// The unfinished edge of the execution graph, rank by rank.
#pragma once

#include <set>
#include <vector>

#include "analysis/hang/diagnosis.hpp"

namespace hccl_diag::collectives::hang {

/// Where one rank is when the data ends.
struct RankState {
  const RankRecord* record = nullptr;  ///< Null if there is no data.

  /// The calls on which a thread blocks, or at which one of its card's streams has stopped.
  std::vector<RankCall> waits_in;
  std::vector<RankCall> pending;  ///< Other unfinished calls, which may or may not hold it up.
  /// Its oldest unfinished call, if its card has not reached that. A stream can wait only for what was launched
  /// earlier, so the card then waits for no other rank.
  RankCall not_reached;
  RankCall last;

  Time last_seen = 0;
  /// How long before `last_seen` it last made progress. It is `end_of_time` if the input has no signs of life.
  Time quiet = 0;
  Time failed_at = 0;  ///< When a call failed, if none has succeeded since.
  std::set<BlindSpot> blind_spots;

  bool has_queue = false;        ///< It hands its calls to a card.
  bool has_streams = false;      ///< The data tells its card's streams apart, and shows when its host waits for them.
  bool waits_for_card = false;   ///< A thread of its host is waiting for the card.
  bool has_failed_card = false;  ///< Its card reported an error other than those that victims get too.
  bool is_hidden = false;        ///< Its latest calls may be missing from the data.
  bool has_finished = false;     ///< It ended in order, or has nothing left to communicate.

  bool is_idle() const { return record != nullptr && waits_in.empty() && pending.empty() && !has_finished; }
  bool is_alive() const { return record != nullptr && record->life.alive == true && !record->life.exit; }
  /// A crash ring or an exit mark shows that its process is no more.
  bool is_gone() const { return record != nullptr && (record->life.exit || record->life.alive == false); }
  bool is_frozen() const;
  /// The call that it is stuck at, or else its latest.
  const RankCall& current() const { return not_reached ? not_reached : waits_in.empty() ? last : waits_in.front(); }
};

/// Returns the state of each of the job's ranks, indexed by global rank.
std::vector<RankState> rank_states(const ExecutionGraph& graph);

/// The longest time that any rank has lately spent in one call, or between two.
Time longest_recent_pause(const Job& job);

}  // namespace hccl_diag::collectives::hang
