#pragma once

#include <vector>

#include "formats/capture/recorded_process.hpp"
#include "formats/source/selection.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives {

/// The ranks of one process, from its crash ring and from no more segments than `window` and `depth` need. With
/// `Depth::newest` they are as they stood at the window's end. Damage is warned of, and what is intact is read.
std::vector<UnmatchedRank> read_process(const RecordedProcess& process, const Period& window, Depth depth,
                                        const WarningSink& warn);

}  // namespace hccl_diag::collectives
