// Restarts write into the same directory, and neither run ids nor process ids are unique. So attempts are told apart
// by everything at once: what the launcher said, a rank that comes again, and time.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "formats/capture/recorded_process.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

struct AttemptMembers {
  Attempt attempt;
  std::vector<std::size_t> processes;  ///< Places in the input, by rank.
};

/// Oldest first.
std::vector<AttemptMembers> split_into_attempts(std::span<const RecordedProcess> processes);

}  // namespace hccl_diag::collectives
