#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "formats/ascend/files/profile.hpp"
#include "formats/ascend/files/read_profile.hpp"
#include "support/sqlite/database.hpp"

namespace hccl_diag::ascend {

// A reader per kind of file, for `read_profile`. Each adds to the profile, or throws.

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

/// Opens a database, gzipped or not, without changing any file.
sqlite::Database open_database(const std::filesystem::path& path);

/// Selects `columns` of all rows. A name that ends in '?' reads as NULL where the table lacks it.
sqlite::Statement select_columns(const sqlite::Database& database, std::string_view table,
                                 const std::vector<std::string_view>& columns);

}  // namespace hccl_diag::ascend
