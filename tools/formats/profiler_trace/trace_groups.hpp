// Sorts the calls of all ranks' traces into communicators.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/profiler_trace/rank_trace.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives::profiler_trace {

/// `traces` are by rank. Calls that fail the checks of matching stay with their rank, in a communicator that no other
/// rank has. `notes` gets sentences on the rules that were used and on what was refused.
std::vector<UnmatchedRank> match_traces(std::vector<RankTrace> traces, std::uint32_t world_size,
                                        std::vector<std::string>& notes);

}  // namespace hccl_diag::collectives::profiler_trace
