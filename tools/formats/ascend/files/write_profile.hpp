#pragma once

#include <filesystem>
#include <string_view>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// Writes `parent`/rankN_ascend_pt in both forms of PyTorch's profiler, text and databases, as far as msprof-analyze
/// reads them. `remarks` go into its README.txt.
void write_profile(const Profile& profile, const std::filesystem::path& parent, std::string_view remarks);

/// These write the two databases of `write_profile`. The files must not exist yet.
void write_analysis_db(const Profile& profile, const std::filesystem::path& path);
void write_profiler_db(const Profile& profile, std::string_view group_info_json, const std::filesystem::path& path);

}  // namespace hccl_diag::ascend
