#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "formats/ascend/files/profile.hpp"
#include "io/console.hpp"
#include "job/job.hpp"

namespace hccl_diag::cluster {

// The files of msprof-analyze's cluster analysis, which MindStudio Insight opens.

enum class Mode { all, communication_time, communication_matrix, slow_rank, slow_link };

/// A job's profiles in the order of their ranks. They are read one per core at a time, and never all held.
struct ProfileSource {
  std::size_t count = 0;
  std::function<ascend::Profile(std::size_t)> read;
  bool is_database = false;  ///< Whether the profiles are databases, in which case the result is one too.
};

/// Opens the profiles in and below `input`, to be read as far as `mode` needs. If there are none, it loads the job in
/// any other format and converts that.
ProfileSource open_profiles(const std::filesystem::path& input, Mode mode, const WarningSink& warn);

/// Hands each profile to `prepare`, on any thread, and runs the steps that it returns one at a time and in order.
/// Shows progress, passes on the profiles' problems, and fails if no profile had any content.
void for_each_profile(const ProfileSource& source, const WarningSink& warn,
                      const std::function<std::function<void()>(const ascend::Profile&)>& prepare);

/// Writes `output`/cluster_analysis_output, and returns an account of it for people.
std::string write_analysis(const ProfileSource& source, Mode mode, const std::filesystem::path& output,
                           const WarningSink& warn);

/// Presents a job, which should have been read with its tasks, as the profiles that PyTorch would have written.
/// An op's times come from its tasks. Without tasks, its shortest time on any rank counts as transit, and the rest as
/// waiting. Warns if the job's times are those of launches.
ProfileSource profiles_of(collectives::Job job, const WarningSink& warn);

/// Writes a folder rankN_ascend_pt for each rank.
void export_profiles(const ProfileSource& source, const std::filesystem::path& output, const WarningSink& warn);

}  // namespace hccl_diag::cluster
