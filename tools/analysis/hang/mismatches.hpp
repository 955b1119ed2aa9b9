#pragma once

#include <vector>

#include "analysis/hang/wait_graph.hpp"

namespace hccl_diag::collectives::hang {

/// Whether all ranks must give the same count.
bool has_even_blocks(OpKind kind);

/// For each communicator, the first collective on which its ranks disagree.
std::vector<Mismatch> find_collective_mismatches(const ExecutionGraph& graph);

/// Collectives that a minority of the members called after the others had ended in order.
std::vector<Mismatch> find_extra_collectives(const Job& job, std::span<const RankState> states, const WaitGraph& waits);

/// Receives that have not ended, and whose sends have another tag or size. Messages may overtake one another in a job
/// that runs, so ask only about one that stands still.
std::vector<Mismatch> find_message_mismatches(const ExecutionGraph& graph);

}  // namespace hccl_diag::collectives::hang
