#pragma once

#include <filesystem>
#include <vector>

#include "export/msprof/msprof_metadata.hpp"
#include "export/msprof/msprof_plan.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Writes the `data/` folders of one rank's PROF directory. Returns the devices that got one.
std::vector<std::uint32_t> write_msprof_records(const std::filesystem::path& directory, const Job& job,
                                                const RankRecord& rank, const MsprofPlan& plan,
                                                const MsprofClock& clock);

}  // namespace hccl_diag::collectives
