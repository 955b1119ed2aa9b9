#pragma once

#include <filesystem>

#include "export/cluster/cluster.hpp"
#include "job/job.hpp"

namespace hccl_diag::cluster {

/// Presents a job, which should have been read with its tasks, as the profiles that PyTorch would have written.
/// An op's times come from its tasks. Without tasks, its shortest time on any rank counts as transit, and the rest as
/// waiting. Warns if the job's times are those of launches.
ProfileSource profiles_of(collectives::Job job, const WarningSink& warn);

/// Writes a folder rankN_ascend_pt for each rank.
void export_profiles(const ProfileSource& source, const std::filesystem::path& output, const WarningSink& warn);

}  // namespace hccl_diag::cluster
