// When one rank dies, the launcher kills the others. This tells the first from the rest.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "analysis/hang/standing.hpp"

namespace hccl_diag::collectives::hang {

class Stops {
 public:
  Stops(const Job& job, std::span<const Standing> standings);

  /// Whether its process ended, or its heartbeat stopped, while others ran on, and not in the wake of another's.
  bool stopped_first(Rank rank) const { return first_[rank]; }

  /// How much longer than it the last other rank was seen.
  Time outlived_by(Rank rank) const { return latest_ - std::min(latest_, seen_[rank]); }

 private:
  std::vector<Time> seen_;  ///< By rank, on one clock.
  std::vector<bool> first_;
  Time latest_ = 0;
};

}  // namespace hccl_diag::collectives::hang
