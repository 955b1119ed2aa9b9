#include <algorithm>

#include "export/cluster/job_profiles.hpp"
#include "formats/ascend/files/read_profile.hpp"
#include "formats/load.hpp"

namespace hccl_diag::cluster {

ProfileSource open_profiles(const std::filesystem::path& input, Mode mode, const WarningSink& warn) {
  std::vector<std::string> warnings;  // Without profiles, loading the job would repeat them.
  const std::vector<ascend::ProfileFolder> folders =
      ascend::find_profiles(input, [&](std::string_view warning) { warnings.emplace_back(warning); });
  if (folders.empty())
    return profiles_of(collectives::load_job({&input, 1}, {.depth = collectives::Depth::tasks}, warn), warn);
  for (const std::string& warning : warnings) warn(warning);

  const bool is_recipe = mode == Mode::slow_rank || mode == Mode::slow_link;
  const auto timeline = is_recipe ? ascend::Timeline::always : ascend::Timeline::where_figures_are_missing;
  return {folders.size(), [=](std::size_t index) { return ascend::read_profile(folders[index], timeline); },
          std::any_of(folders.begin(), folders.end(),
                      [](const auto& folder) { return folder.has_database() && !folder.is_exported_text(); })};
}

}  // namespace hccl_diag::cluster
