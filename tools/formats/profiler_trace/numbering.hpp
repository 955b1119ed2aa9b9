// Finds which collectives of a group's ranks are the same op, and checks the result.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/profiler_trace/rank_trace.hpp"

namespace hccl_diag::collectives::profiler_trace {

/// One rank's collectives in one group.
struct CallSequence {
  const RankTrace* trace = nullptr;
  std::vector<const TracedCall*> calls;  ///< In the order in which they ran.
  std::vector<std::uint64_t> numbers;    ///< Parallel to `calls`, rising, and from 1.

  void number_from(std::uint64_t first);
};

enum class MatchRule : std::uint8_t { sequence_number, position_in_step, position, shifted_position };

/// Numbers the calls by the first rule under which they pass the checks: all ranks agree on each op's kind, type and
/// size, and one offset of their clocks lets no rank end an op before another has begun it. If no rule does, it
/// returns nothing, and each rank's calls count from 1.
std::optional<MatchRule> number_collectives(std::span<CallSequence* const> ranks);

}  // namespace hccl_diag::collectives::profiler_trace
