#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "formats/ascend/files/discovery.hpp"
#include "formats/ascend/files/profile.hpp"

// A reader per kind of file, for `read_profile`. Each adds to the profile, or throws.

namespace hccl_diag::ascend {

/// Fills in the rank, host and device from msprof's info.json files, or else from the profiler's database.
void identify(ProfileFolder& folder, const std::vector<std::filesystem::path>& info_files, const WarningSink& warn);

/// Whether profiler_info.json says that no task details were collected.
bool is_level0(const ProfileFolder& folder);

void read_metadata_json(const std::filesystem::path& path, RankFacts& facts);
/// A value of the profiler database's META_DATA table.
void read_metadata_value(std::string_view name, std::string_view json, const std::filesystem::path& source,
                         RankFacts& facts);

void read_communication_json(const std::filesystem::path& path, Profile& profile);
void read_matrix_json(const std::filesystem::path& path, Profile& profile);
void read_step_csv(const std::filesystem::path& path, Profile& profile);
/// kernel_details.csv or op_summary_*.csv, into `Profile::tracks`.
void read_kernel_csv(const std::filesystem::path& path, Profile& profile);
/// Also works out the step table, if there is none yet.
void read_timeline(const std::vector<std::filesystem::path>& slices, Profile& profile);

void read_analysis_db(const std::filesystem::path& path, Profile& profile);
void read_profiler_db_facts(const std::filesystem::path& path, RankFacts& facts);
/// Also works out the step table, if there is none yet.
void read_profiler_db_ops(const std::filesystem::path& path, Profile& profile);

}  // namespace hccl_diag::ascend
