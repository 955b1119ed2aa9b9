#include <algorithm>

#include "collectives/ascend/read_profile.hpp"
#include "collectives/cluster/job_profiles.hpp"
#include "collectives/readers/load.hpp"

namespace hccl_diag::cluster {

ProfileSource open_profiles(const std::filesystem::path& input, Mode mode, const WarningSink& warn) {
  const std::vector<ascend::ProfileFolder> folders = ascend::find_profiles(input, warn);
  if (folders.empty())
    return profiles_of(collectives::load_job({&input, 1}, {.depth = collectives::Depth::tasks}, warn), warn);

  const bool is_recipe = mode == Mode::slow_rank || mode == Mode::slow_link;
  const auto timeline = is_recipe ? ascend::Timeline::always : ascend::Timeline::where_figures_are_missing;
  return {folders.size(), [=](std::size_t index) { return ascend::read_profile(folders[index], timeline); },
          std::any_of(folders.begin(), folders.end(), [](const auto& folder) { return folder.has_database(); })};
}

}  // namespace hccl_diag::cluster
