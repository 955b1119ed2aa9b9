// Where a slow rank's Python spent the time that its peers' did not.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

struct ExcessTime {
  enum class Kind : std::uint8_t {
    code,                ///< It runs, or blocks, in `stack` step after step.
    pause,               ///< It did so once, or in a few steps far apart, as for a checkpoint.
    garbage_collection,  ///< `stack` is where most of the collections began, or empty.
  };

  Kind kind = Kind::code;
  Stack stack;
  /// The time above the median peer's. Except for collections, it is an estimate from samples.
  double nanoseconds = 0;
  std::size_t count = 0;  ///< The number of pauses or collections.
};

/// A stretch of one rank's data, by that rank's own clock.
struct RankPeriod {
  const RankRecord* rank = nullptr;
  Period period;
};

/// Compares the ranks, leaving out their recorded waits. The result is empty unless one place stands out from the noise
/// of sampling and explains half of `lost_ns`. None does when the card and not the host is slow.
std::optional<ExcessTime> find_excess_time(const RankPeriod& culprit, std::span<const RankPeriod> peers,
                                           double lost_ns);

/// The rest of a sentence that begins with the culprit.
std::string describe(const ExcessTime& excess);

}  // namespace hccl_diag::collectives
