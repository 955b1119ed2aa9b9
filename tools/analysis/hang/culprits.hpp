#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/hang/stop_order.hpp"
#include "analysis/hang/wait_graph.hpp"

namespace hccl_diag::collectives::hang {

/// The inputs of the search for culprits.
struct Evidence {
  const Job& job;
  std::span<const RankState> states;
  std::span<const Stop> stops;
  const WaitGraph& waits;
  /// A wait this long stands out from the job's past. That proves a hang if its cause cannot go away, as a dead rank
  /// cannot.
  Time unusual = 0;
  Time stall = 0;  ///< A wait this long is a hang even while the awaited rank is alive.
  bool is_over = false;
};

struct Causes {
  std::map<Rank, Condition> culprits;
  std::vector<Rank> suspects;
  std::vector<std::vector<Rank>> cycles;
  bool is_stuck = false;  ///< Ranks wait for good, even if no culprit can be singled out.
};

/// Follows the waits to the ranks that wait for nobody else, and decides what the evidence against each is worth.
Causes find_causes(const Evidence& evidence);

}  // namespace hccl_diag::collectives::hang
