#pragma once

#include <filesystem>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// Writes `parent`/rankN_ascend_pt in the text form of PyTorch's profiler, as far as msprof-analyze reads it.
void write_profile(const Profile& profile, const std::filesystem::path& parent);

}  // namespace hccl_diag::ascend
