// Chooses among several folders for one rank, and among several exports of one timeline.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ascend/files/discovery.hpp"

namespace hccl_diag::ascend {

/// The first run of at least 14 digits, as in "20250615150640000".
std::string time_stamp_in(std::string_view name);

/// Keeps the newest export of msprof's timeline: its slices, or its file of each iteration.
void add_timeline_file(const std::filesystem::path& path, ProfileFolder& profile);

/// The newest folder of each rank, in the order of the ranks. Throws `Error` if two processes had one rank at about
/// the same time, as they then belong to two jobs.
std::vector<ProfileFolder> newest_of_each_rank(std::vector<ProfileFolder> found, const WarningSink& warn);

}  // namespace hccl_diag::ascend
