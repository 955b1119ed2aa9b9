#pragma once

#include <vector>

#include "analysis/hang/roster.hpp"

namespace hccl_diag::collectives::hang {

/// Whether all ranks must give the same count.
bool has_even_blocks(OpKind kind);

/// For each communicator, the first collective on which its ranks disagree.
std::vector<Mismatch> find_collective_mismatches(const Roster& roster);

/// Receives that have not ended, and whose sends have another tag or size. Messages may overtake one another in a job
/// that runs, so ask only about one that stands still.
std::vector<Mismatch> find_message_mismatches(const Roster& roster);

}  // namespace hccl_diag::collectives::hang
