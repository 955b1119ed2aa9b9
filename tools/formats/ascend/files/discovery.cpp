#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "formats/ascend/files/read_profile.hpp"
#include "formats/ascend/files/readers.hpp"
#include "formats/ascend/files/write_profile.hpp"
#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::ascend {
namespace {

namespace fs = std::filesystem;

constexpr int max_search_depth = 6;

struct FolderEntry {
  std::string name;  ///< In lower case, without ".gz".
  fs::path path;
  bool is_folder = false;
};

std::string plain_name_of(const fs::path& path) {
  std::string name = lower_case(path.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name;
}

/// Sorted so that a plain file comes after its gzipped copy.
std::vector<FolderEntry> entries_of(const fs::path& folder) {
  std::vector<FolderEntry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator(); next.increment(error)) {
    std::error_code dangling;
    if (!next->is_directory(dangling) && !next->is_regular_file(dangling)) continue;
    entries.push_back({plain_name_of(next->path()), next->path(), next->is_directory(dangling)});
  }
  if (error) fail("{}: cannot read: {}", folder.string(), error.message());
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return std::tie(a.name, b.path) < std::tie(b.name, a.path); });
  return entries;
}

/// What `name` has between a prefix and a suffix.
std::optional<std::string_view> middle_of(std::string_view name, std::string_view prefix, std::string_view suffix) {
  if (!name.starts_with(prefix) || !name.substr(prefix.size()).ends_with(suffix)) return std::nullopt;
  return name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
}

void take_rank_from(std::string_view underscore_and_rank, ProfileFolder& profile) {
  const auto rank = underscore_and_rank.starts_with('_') ? parse_integer(underscore_and_rank.substr(1)) : std::nullopt;
  if (rank && *rank >= 0 && *rank <= max_rank) profile.rank = static_cast<std::int32_t>(*rank);
}

void classify_file(const FolderEntry& file, ProfileFolder& profile) {
  const std::string& name = file.name;
  if (name == "communication.json") profile.communication_json = file.path;
  if (name == "communication_matrix.json") profile.matrix_json = file.path;
  if (name == "step_trace_time.csv") profile.step_csv = file.path;
  if (name == "kernel_details.csv" || middle_of(name, "op_summary_", ".csv")) profile.kernel_csv = file.path;
  if (name == "profiler_metadata.json") profile.metadata = file.path;
  if (name == "analysis.db" || name == "communication_analyzer.db") profile.analysis_db = file.path;
  if (name == "trace_view.json") profile.timeline = {file.path};
  if (middle_of(name, "msprof_", ".json") && !name.starts_with("msprof_tx")) add_timeline_file(file.path, profile);
  if (middle_of(name, "msprof_", ".db")) profile.profiler_db = file.path;
  for (const char* prefix : {"ascend_pytorch_profiler", "ascend_mindspore_profiler"}) {
    if (const auto rank = middle_of(name, prefix, ".db")) {
      profile.profiler_db = file.path;
      if (profile.rank < 0) take_rank_from(*rank, profile);
    }
  }
  if (const auto rank = middle_of(name, "profiler_info", ".json")) {
    profile.profiler_info = file.path;
    take_rank_from(*rank, profile);
  }
}

bool is_results_folder(std::string_view name) {
  return name == "ascend_profiler_output" || name == "analyze" || name == "mindstudio_profiler_output";
}

bool is_info_file(const FolderEntry& file) {
  return file.name.starts_with("info.json") && !file.name.ends_with(".done");
}

bool is_raw_folder(std::string_view name) { return name == "host" || name.starts_with("device_"); }

/// The profile's own folder, if `folder` is one of its parts.
fs::path above_parts(const fs::path& folder) {
  std::error_code ignored;
  const fs::path whole = fs::canonical(folder, ignored);
  const std::string name = lower_case(whole.filename().string());
  if (name == "timeline" && is_raw_folder(whole.parent_path().filename().string())) {
    return above_parts(folder.filename() == whole.filename() && folder.has_parent_path() ? folder.parent_path()
                                                                                         : whole.parent_path());
  }
  if (!is_results_folder(name) && !is_raw_folder(name)) return folder;
  return folder.has_parent_path() && folder.filename() == whole.filename() ? folder.parent_path() : whole.parent_path();
}

class ProfileSearch {
 public:
  explicit ProfileSearch(const WarningSink& warn) : warn_(warn) {}

  void search(const fs::path& folder, int depth) {
    try {
      std::error_code ignored;
      const fs::path whole = fs::canonical(folder, ignored);
      const bool is_new = visited_.insert(whole).second;
      if (is_new && !finished_.contains(whole.parent_path()) && examine(folder, depth)) finished_.insert(whole);
    } catch (const Error& error) {
      warn_(error.what());
    }
  }

  std::vector<ProfileFolder> found;

 private:
  /// Returns whether the folder is a profile. A PyTorch profile contains one of msprof's, which is used only if the
  /// outer one has no results.
  bool examine(const fs::path& folder, int depth) {
    const std::vector<FolderEntry> entries = entries_of(folder);
    ProfileFolder profile{.path = folder};
    std::vector<fs::path> info_files;
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder) classify_file(entry, profile);
    }
    const bool only_loose_files = profile.has_results() && profile.profiler_info.empty();
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder || (!is_results_folder(entry.name) && !is_raw_folder(entry.name))) continue;
      for (const FolderEntry& file : entries_of(entry.path)) {
        if (is_results_folder(entry.name)) classify_file(file, profile);
        if (is_info_file(file)) info_files.push_back(file.path);
      }
    }

    if (!profile.has_results() && examine_devices(entries, profile.rank)) return true;

    const std::size_t found_before = found.size();
    if ((!profile.has_results() || only_loose_files) && info_files.empty() && depth < max_search_depth) {
      for (const FolderEntry& entry : entries) {
        const bool skipped = entry.name.starts_with('.') || is_results_folder(entry.name);
        if (entry.is_folder && !skipped) search(entry.path, depth + 1);
      }
    }
    if (found.size() == found_before + 1 && profile.rank >= 0) found.back().rank = profile.rank;
    if (found.size() != found_before) return false;

    if (profile.has_results()) {
      profile.exported_times = read_export_note(folder);
      identify(profile, info_files, warn_);
      found.push_back(std::move(profile));
      return true;
    }
    if (!info_files.empty()) {
      warn_(fmt::format("{}: holds only raw data; run `msprof --export=on` on it first", folder.string()));
    } else if (!profile.profiler_info.empty()) {
      warn_(fmt::format("{}: has no results in ASCEND_PROFILER_OUTPUT; run the profiler's `analyse` on it first",
                        folder.string()));
    }
    return false;
  }

  /// Older versions of msprof export into each device's own folder. Returns whether any has a timeline.
  bool examine_devices(const std::vector<FolderEntry>& entries, std::int32_t rank) {
    const std::size_t found_before = found.size();
    for (const FolderEntry& device : entries) {
      if (!device.name.starts_with("device_") || !fs::is_directory(device.path / "timeline")) continue;
      ProfileFolder profile{.path = device.path.parent_path(), .rank = rank};
      for (const FolderEntry& file : entries_of(device.path / "timeline")) classify_file(file, profile);
      if (!profile.has_results()) continue;
      std::vector<fs::path> info_files;
      for (const FolderEntry& file : entries_of(device.path)) {
        if (is_info_file(file)) info_files.push_back(file.path);
      }
      identify(profile, info_files, warn_);
      found.push_back(std::move(profile));
    }
    return found.size() != found_before;
  }

  const WarningSink& warn_;
  std::set<fs::path> visited_;
  std::set<fs::path> finished_;
};

/// Beside folders that state their rank, a guessed number could blame the wrong rank, so the others are left out.
void number_unranked(std::vector<ProfileFolder>& folders, const WarningSink& warn) {
  if (std::any_of(folders.begin(), folders.end(), [](const auto& folder) { return folder.rank >= 0; })) {
    std::erase_if(folders, [&](const ProfileFolder& folder) {
      if (folder.rank < 0)
        warn(fmt::format("{}: left out, because no profiler_info_RANK.json gives its rank", folder.path.string()));
      return folder.rank < 0;
    });
    return;
  }
  const auto sort_key = [](const ProfileFolder& folder) {
    return std::tuple(folder.host_id, folder.device,
                      folder.device && !folder.host_id.empty() ? fs::path() : folder.path);
  };
  std::map<decltype(sort_key(folders[0])), std::int32_t> ranks;
  for (const ProfileFolder& folder : folders) ranks[sort_key(folder)];
  std::int32_t next = 0;
  for (auto& [where, rank] : ranks) rank = next++;
  for (ProfileFolder& folder : folders) folder.rank = ranks[sort_key(folder)];
  if (ranks.size() > 1) warn("no profile states its rank; they are numbered by host, device and folder name");
}

}  // namespace

std::vector<ProfileFolder> find_profiles(const fs::path& root, const WarningSink& warn) {
  ProfileSearch search(warn);
  if (fs::is_directory(root)) search.search(above_parts(root), 0);
  number_unranked(search.found, warn);
  return newest_of_each_rank(std::move(search.found), warn);
}

std::vector<ProfileFolder> find_profiles_among(const std::vector<fs::path>& files, const WarningSink& warn) {
  std::set<fs::path> folders;
  for (const fs::path& file : files) {
    const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
    const FolderEntry entry{plain_name_of(file), file};
    ProfileFolder probe;
    classify_file(entry, probe);
    const bool is_raw = entry.name.starts_with("info.json") && is_raw_folder(folder.filename().string());
    if (is_raw || probe.has_results() || !probe.profiler_info.empty()) folders.insert(above_parts(folder));
  }
  ProfileSearch search(warn);
  for (const fs::path& folder : folders) search.search(folder, max_search_depth - 1);
  number_unranked(search.found, warn);
  return newest_of_each_rank(std::move(search.found), warn);
}

}  // namespace hccl_diag::ascend
