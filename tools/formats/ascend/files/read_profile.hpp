#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ascend/files/profile.hpp"
#include "io/console.hpp"

namespace hccl_diag::ascend {

/// The files of one rank. A path is empty where there is no such file.
struct ProfileFolder {
  std::filesystem::path path;
  std::int32_t rank = -1;
  std::optional<std::int64_t> device;
  std::string host;
  std::string host_id;
  std::optional<TimeSource> exported_times;  ///< It is set only for a folder that `hccl-diag export` wrote.

  std::filesystem::path profiler_info;
  std::filesystem::path metadata;
  std::filesystem::path communication_json;
  std::filesystem::path matrix_json;
  std::filesystem::path step_csv;
  std::filesystem::path kernel_csv;
  std::vector<std::filesystem::path> timeline;  ///< One file, its slices, or a file for each iteration.
  std::filesystem::path analysis_db;
  std::filesystem::path profiler_db;

  bool has_results() const {
    return has_database() || !timeline.empty() || !communication_json.empty() || !matrix_json.empty() ||
           !step_csv.empty();
  }
  /// Our `ascend-pt` export holds its figures twice. The databases are for msprof-analyze, and the text form counts.
  bool is_exported_text() const { return exported_times && !profiler_info.empty() && !communication_json.empty(); }
  bool has_database() const { return !analysis_db.empty() || !profiler_db.empty(); }
};

/// Finds the profiles of PyTorch, MindSpore and msprof in and below `root`, by the files that they hold. Returns the
/// newest folder of each rank, in the order of the ranks. Folders that do not state a rank are numbered by host and
/// device. Throws `Error` if they belong to two jobs.
std::vector<ProfileFolder> find_profiles(const std::filesystem::path& root, const WarningSink& warn);

/// Like `find_profiles`, for the profiles that any of `files` belongs to.
std::vector<ProfileFolder> find_profiles_among(const std::vector<std::filesystem::path>& files,
                                               const WarningSink& warn);

// Chooses among several folders for one rank, and among several exports of one timeline.

/// The first run of at least 14 digits, as in "20250615150640000".
std::string time_stamp_in(std::string_view name);

/// Keeps the newest export of msprof's timeline: its slices, or its file of each iteration.
void add_timeline_file(const std::filesystem::path& path, ProfileFolder& profile);

/// The newest folder of each rank, in the order of the ranks. Throws `Error` if two processes had one rank at about
/// the same time, as they then belong to two jobs.
std::vector<ProfileFolder> newest_of_each_rank(std::vector<ProfileFolder> found, const WarningSink& warn);

/// Timelines and profiler databases are by far the largest files, and only they have message sizes and tasks.
enum class Timeline { where_figures_are_missing, always };

/// Reads one rank. Databases are preferred to text. A file that cannot be read goes into `Profile::problems`, and what
/// it should have told is taken from the others where possible. Any thread may call it.
Profile read_profile(const ProfileFolder& folder, Timeline timeline, collectives::TrackBuilder* tracks = nullptr);

}  // namespace hccl_diag::ascend
