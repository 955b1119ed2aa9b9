// When one rank dies, the launcher kills the others. This tells the first from the rest.
#pragma once

#include <span>
#include <vector>

#include "analysis/hang/rank_state.hpp"

namespace hccl_diag::collectives::hang {

/// How one rank's end relates to the others'.
struct Stop {
  /// It ended, or its heartbeat stopped, while others ran on, and no earlier stop explains that.
  bool is_first = false;
  bool saw_failure = false;    ///< It was still alive when the job's first call failed.
  bool outlived_data = false;  ///< Others finished an op with it well after its data ends.
  Time outlived_by = 0;        ///< How much longer than it the last other rank was seen.
};

/// The result is indexed by global rank.
std::vector<Stop> stop_order(const ExecutionGraph& graph, std::span<const RankState> states);

}  // namespace hccl_diag::collectives::hang
