// How much time each rank took for itself: what a straggler has more of, and its victims do not.
#pragma once

#include <vector>

#include "analysis/slow/roles.hpp"
#include "analysis/slow/rounds.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// In nanoseconds, over the whole job. Calls that overlap count once.
struct RankTimes {
  double own = 0;  ///< Outside any call that blocks.
  double wait = 0;
  double transfer = 0;
  double overrun = 0;      ///< See `MembershipSplits::overrun`.
  double two_longest = 0;  ///< The two longest pieces of its entries in `Work::by_round`, together.
};

struct Work {
  RoundTable by_round;
  std::vector<RankTimes> ranks;
  /// Each rank's time on the chain of waits that decided when the job ended. Empty if that chain is not known.
  RoundTable critical;
  /// The time for which each rank waited in point-to-point calls. Empty for launches.
  RoundTable message_waits;
  std::vector<std::size_t> pipelines;  ///< See `number_pipelines`.
};

/// Whether most calls hold up their thread or stream, so that the time outside them is the rank's own.
bool calls_block(const Job& job, const Splits& splits);

/// For calls that block: the time outside them.
Work measure_own_time(const Job& job, const Clocks& clocks, const Splits& splits, const Rounds& rounds);

/// For launches: by how much each gap between two of them exceeds the same gap on other ranks of the role, unless the
/// rank may have spent it waiting. Of `RankTimes`, it sets only `two_longest`.
Work measure_launch_gaps(const Job& job, const Clocks& clocks, const Splits& splits, const Rounds& rounds,
                         const std::vector<PeerGroup>& groups);

/// Keeps the two largest values that it is shown.
class TwoLargest {
 public:
  void add(double value) {
    if (value > second_) second_ = value;
    if (second_ > first_) std::swap(first_, second_);
  }
  double sum() const { return first_ + second_; }

 private:
  double first_ = 0;
  double second_ = 0;
};

}  // namespace hccl_diag::collectives
