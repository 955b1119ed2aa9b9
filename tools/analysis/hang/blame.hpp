#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/hang/stops.hpp"
#include "analysis/hang/wait_graph.hpp"

namespace hccl_diag::collectives::hang {

/// How long a rank must go without progress.
struct Patience {
  Time unusual = 0;  ///< To stand out from the job's past. That is enough once its cause can no longer go away.
  Time stall = 0;    ///< To count as hung while its cause still lives.
};

/// All that is known when the waits are followed.
struct Evidence {
  const Job& job;
  std::span<const Standing> standings;
  const WaitGraph& graph;
  const Stops& stops;
  Patience patience;
  bool is_over = false;
};

struct Blame {
  std::map<Rank, Condition> culprits;
  std::vector<Rank> suspects;
  std::vector<std::vector<Rank>> cycles;
  std::vector<Rank> waiters;     ///< Those that wait for unusually long.
  bool is_stuck = false;         ///< Ranks wait for good, even if no culprit can be singled out.
  bool has_first_cause = false;  ///< Some culprit is one by itself, and not as part of a cycle or a stuck op.
};

/// Follows the waits to their ends, and weighs what it finds there.
Blame lay_blame(const Evidence& evidence);

}  // namespace hccl_diag::collectives::hang
