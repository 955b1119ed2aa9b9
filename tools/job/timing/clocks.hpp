// Puts all ranks on one clock. No rank can finish an AllReduce before every rank has begun it, nor receive a message
// before it was sent: that bounds the offset between two hosts from both sides.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job/job.hpp"
#include "job/timing/clock_fit.hpp"

namespace hccl_diag::collectives {

/// The signed nanoseconds from one time to another.
constexpr std::int64_t elapsed(Time from, Time to) { return static_cast<std::int64_t>(to - from); }

/// Turns one host's times into the job's, which are those of its first rank.
struct HostClock {
  Time origin = 0;  ///< The lines' times count from this moment. The lines' offsets are added to `shift`.
  std::int64_t shift = 0;
  std::vector<OffsetLine> lines;  ///< Empty if there is nothing to correct.
  /// The error bound in nanoseconds. It is empty if the ops give an estimate but no bound, as launch times do.
  std::optional<double> error = 0.0;

  /// Converts a time to the job's clock. The unknown time, 0, stays 0.
  Time to_job(Time time) const;
};

struct Clocks {
  std::vector<HostClock> clocks;
  std::vector<std::uint32_t> clock_of;  ///< The index into `clocks` for each of `Job::ranks`.
  std::vector<Rank> unaligned;          ///< The ranks that no chain of ops or hosts links to the first rank.

  /// `rank_index` is an index into `Job::ranks`.
  Time to_job(std::size_t rank_index, Time time) const { return clocks[clock_of[rank_index]].to_job(time); }

  /// The largest error of any clock, if all have a bound.
  std::optional<double> error_bound() const;
  /// The largest correction, in nanoseconds.
  double largest_offset() const;
  /// A sentence or two on what was done and how exact it is.
  std::string describe() const;
};

/// Aligns the ranks' clocks. Ranks of one host share a clock, unless their ops prove otherwise.
Clocks align_clocks(const Job& job);

}  // namespace hccl_diag::collectives
