// Compares each piece of a rank's own work with the same piece on its peers.
#pragma once

#include <vector>

#include "analysis/slow/peers.hpp"
#include "job/replay.hpp"
#include "job/timing/timeline.hpp"

namespace hccl_diag::collectives {

/// Keeps the two largest values that it is shown.
struct TwoLargest {
  double first = 0;
  double second = 0;

  void add(double value) {
    second = std::max(second, value);
    if (second > first) std::swap(first, second);
  }
  double sum() const { return first + second; }
};

/// Times are in nanoseconds.
struct RankExcess {
  std::vector<float> by_bin;  ///< By how much its work took longer than its peers'. NaN where that is not known.
  TwoLargest largest;         ///< The two largest excesses of single pieces of work.
  double on_host = 0;         ///< The part of the total in which its card sat idle because its host was late.
  double in_card_waits = 0;   ///< The part of its card's work whose end only a host's wait for the card shows.
  double work = 0;            ///< All of its own work, as recorded.
  double usual_work = 0;      ///< The same if it had worked like its peers.
  double unknown = 0;         ///< The time in which its calls are missing.
};

struct Comparison {
  /// Equal bins of time from the moment at which the last rank had made a call to the end, by the job's clock.
  std::vector<Time> cuts;
  std::vector<RankExcess> ranks;  ///< Parallel to `Job::ranks`.
  std::vector<ReplayTrack> tracks;

  double span() const { return cuts.empty() ? 0 : static_cast<double>(cuts.back() - cuts.front()); }
};

/// Measures each rank's excess. A rank that has no peers is compared with itself in other steps.
Comparison compare_with_peers(const Job& job, const Peers& peers, Timelines timelines);

}  // namespace hccl_diag::collectives
