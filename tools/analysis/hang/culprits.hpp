#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/hang/stop_order.hpp"
#include "analysis/hang/wait_graph.hpp"

namespace hccl_diag::collectives::hang {

/// All that is known when the waits are followed.
struct Evidence {
  const Job& job;
  std::span<const RankState> states;
  std::span<const Stop> stops;
  const WaitGraph& waits;
  Time unusual = 0;  ///< A wait this long stands out from the job's past. That is enough if its cause cannot go away.
  Time stall = 0;    ///< A wait this long is a hang even while its cause lives.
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
