// A job's time, cut where its ranks meet. In one round, ranks of one role have the same work to do.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives {

/// The rounds from `first` up to, but not including, `last`.
struct RoundRange {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// Nanoseconds, by place in `Job::ranks` and then by round. NaN where some of the rank's calls are not in the data.
using RoundTable = std::vector<std::vector<double>>;

struct Rounds {
  std::vector<Time> cuts;  ///< Rising, by the job's clock.

  std::size_t count() const { return cuts.empty() ? 0 : cuts.size() - 1; }
  RoundRange all() const { return {0, count()}; }
  Period period(RoundRange range) const {
    return cuts.empty() ? Period() : Period{cuts[range.first], cuts[range.last]};
  }
  double length(RoundRange range) const { return static_cast<double>(period(range).length()); }
  double length(std::size_t round) const { return length({round, round + 1}); }

  /// Those that share some time with `period`.
  RoundRange overlapping(const Period& period) const;
  /// Adds to each round's entry the time that it shares with `period`.
  void add_overlap(const Period& period, std::span<double> row) const;
};

/// From the rank's first call to its last, by the job's clock.
Period active_period(const Job& job, std::size_t place, const Clocks& clocks);

/// At most a thousand, whatever the length of the job.
Rounds cut_into_rounds(const Job& job, const Clocks& clocks);

/// Sets the rounds in which the rank's calls are not all known to NaN: before its first, after its last, and around
/// those that were lost.
void blank_unknown_rounds(const Job& job, std::size_t place, const Clocks& clocks, const Rounds& rounds,
                          std::span<double> row);

/// The sum of the known entries.
double sum_over(std::span<const double> row, RoundRange range);

}  // namespace hccl_diag::collectives
