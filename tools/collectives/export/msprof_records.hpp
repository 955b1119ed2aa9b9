#pragma once

#include <filesystem>
#include <vector>

#include "collectives/export/msprof_metadata.hpp"
#include "collectives/export/msprof_plan.hpp"
#include "collectives/model/job.hpp"

namespace hccl_diag::collectives {

/// Writes the `data/` folders of one rank's PROF directory. Returns the devices that got one.
std::vector<std::uint32_t> write_msprof_records(const std::filesystem::path& directory, const Job& job,
                                                const RankRecord& rank, const MsprofPlan& plan,
                                                const MsprofClock& clock);

}  // namespace hccl_diag::collectives
