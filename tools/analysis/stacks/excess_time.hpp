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
  double nanoseconds = 0;  ///< More than the median peer. For all but collections, an estimate from samples.
  std::size_t count = 0;   ///< Of pauses or collections.
};

/// Compares the ranks within `period`, leaving out their recorded waits. The result is empty unless one place stands
/// out from the noise of sampling and explains half of `cost_ns`, as when the card and not the host is slow.
std::optional<ExcessTime> find_excess_time(const RankRecord& culprit, std::span<const RankRecord* const> peers,
                                           const Period& period, double cost_ns);

/// "python", "pause" or "garbage_collection".
std::string_view name_of(ExcessTime::Kind kind);

/// A whole sentence about "it", the culprit.
std::string describe(const ExcessTime& excess);

}  // namespace hccl_diag::collectives
