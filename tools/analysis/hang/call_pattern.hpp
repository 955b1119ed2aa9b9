// A job repeats its calls, step after step. Where two sides disagree and neither is the majority, the one that has
// left its own pattern is the one that went wrong.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/hang/diagnosis.hpp"

namespace hccl_diag::collectives::hang {

/// The length of the longest ending of `symbols` that also occurs earlier.
std::size_t longest_repeated_ending(std::span<const std::uint64_t> symbols);

/// The ranks whose calls, up to and with the given one of each, broke their pattern while most others kept theirs.
std::vector<Rank> ranks_off_pattern(std::span<const RankCall> calls);

}  // namespace hccl_diag::collectives::hang
