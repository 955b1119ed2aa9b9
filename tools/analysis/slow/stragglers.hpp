// Decides whose extra time is a fault, and not the noise that every rank has.
#pragma once

#include <vector>

#include "analysis/slow/work.hpp"

namespace hccl_diag::collectives {

struct Straggler {
  std::size_t place = 0;  ///< In `Job::ranks`.
  /// The nanoseconds that it added to the job. Of ranks that were late together, each has the full cost.
  double cost = 0;
  RoundRange rounds;  ///< When it was slow.
  bool once = false;  ///< The cost lies in one or two stalls.
};

struct Stragglers {
  /// By how much each rank took longer than its punctual peers. NaN without the rank's data, or without a peer's.
  RoundTable excess;
  std::vector<Straggler> culprits;  ///< Worst first.
  std::vector<Straggler> stalls;    ///< Single stalls that are too small a part of the job to be blamed, worst first.
};

Stragglers find_stragglers(const Work& work, const Rounds& rounds, const std::vector<PeerGroup>& groups, Timing timing);

}  // namespace hccl_diag::collectives
