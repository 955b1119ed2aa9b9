#include "collectives/ascend/discovery.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "collectives/ascend/readers.hpp"
#include "common/error.hpp"
#include "input/text.hpp"

namespace hccl_diag::ascend {
namespace {

namespace fs = std::filesystem;

constexpr int max_search_depth = 6;
constexpr std::string_view framework_output = "ascend_profiler_output";

struct FolderEntry {
  std::string name;  ///< In lower case, without ".gz".
  fs::path path;
  bool is_folder = false;
};

/// Sorted so that a plain file comes after its gzipped copy.
std::vector<FolderEntry> entries_of(const fs::path& folder) {
  std::vector<FolderEntry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator(); next.increment(error)) {
    std::error_code dangling;
    if (!next->is_directory(dangling) && !next->is_regular_file(dangling)) continue;
    std::string name = lower_case(next->path().filename().string());
    if (name.ends_with(".gz")) name.resize(name.size() - 3);
    entries.push_back({std::move(name), next->path(), next->is_directory(dangling)});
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

/// The first run of at least 14 digits, as in "20250615150640000".
std::string time_stamp_in(std::string_view name) {
  for (std::size_t at = 0; (at = name.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const std::string_view digits = name.substr(at, name.find_first_not_of("0123456789", at) - at);
    if (digits.size() >= 14) return std::string(digits);
    at += digits.size();
  }
  return {};
}

void take_rank_from(std::string_view underscore_and_rank, ProfileFolder& profile) {
  const auto rank = underscore_and_rank.starts_with('_') ? parse_integer(underscore_and_rank.substr(1)) : std::nullopt;
  if (rank && *rank >= 0 && *rank <= max_rank) profile.rank = static_cast<std::int32_t>(*rank);
}

/// Keeps the slices of the newest export.
void add_timeline_slice(const fs::path& path, ProfileFolder& profile) {
  const std::string stamp = time_stamp_in(path.filename().string());
  const std::string newest = profile.timeline.empty() ? "" : time_stamp_in(profile.timeline[0].filename().string());
  if (stamp < newest) return;
  if (stamp > newest || path.filename().string().find("slice") == std::string::npos) profile.timeline.clear();
  std::erase(profile.timeline, fs::path(path) += ".gz");
  profile.timeline.push_back(path);
}

void file_away(const FolderEntry& file, ProfileFolder& profile) {
  const std::string& name = file.name;
  if (name == "communication.json") profile.communication_json = file.path;
  if (name == "communication_matrix.json") profile.matrix_json = file.path;
  if (name == "step_trace_time.csv") profile.step_csv = file.path;
  if (name == "profiler_metadata.json") profile.metadata = file.path;
  if (name == "analysis.db" || name == "communication_analyzer.db") profile.analysis_db = file.path;
  if (name == "trace_view.json") profile.timeline = {file.path};
  if (middle_of(name, "msprof_", ".json") && !name.starts_with("msprof_tx")) add_timeline_slice(file.path, profile);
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

class ProfileSearch {
 public:
  explicit ProfileSearch(const WarningSink& warn) : warn_(warn) {}

  void search(const fs::path& folder, int depth) {
    try {
      std::error_code ignored;
      if (visited_.insert(fs::canonical(folder, ignored)).second) examine(folder, entries_of(folder), depth);
    } catch (const Error& error) {
      warn_(error.what());
    }
  }

  std::vector<ProfileFolder> found;

 private:
  void examine(const fs::path& folder, const std::vector<FolderEntry>& entries, int depth) {
    ProfileFolder profile{.path = folder};
    std::vector<fs::path> info_files;
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder) {
        file_away(entry, profile);
      } else if (entry.name == framework_output || entry.name == "analyze" ||
                 entry.name == "mindstudio_profiler_output") {
        for (const FolderEntry& file : entries_of(entry.path)) file_away(file, profile);
      } else if (entry.name == "host" || entry.name.starts_with("device_")) {
        for (const FolderEntry& file : entries_of(entry.path)) {
          if (file.name.starts_with("info.json") && !file.name.ends_with(".done")) info_files.push_back(file.path);
        }
      }
    }
    if (profile.has_database() || !profile.timeline.empty() || !profile.communication_json.empty() ||
        !profile.matrix_json.empty() || !profile.step_csv.empty()) {
      identify(profile, info_files, warn_);
      found.push_back(std::move(profile));
      return;
    }

    const std::size_t found_before = found.size();
    for (const FolderEntry& entry : entries) {
      const bool skipped = entry.name.starts_with('.') || entry.name == "cluster_analysis_output";
      if (entry.is_folder && !skipped && info_files.empty() && depth < max_search_depth) search(entry.path, depth + 1);
    }
    if (found.size() == found_before + 1 && profile.rank >= 0) found.back().rank = profile.rank;
    if (found.size() == found_before && !info_files.empty()) {
      warn_(fmt::format("{}: holds only raw data; run `msprof --export=on` on it first", folder.string()));
    } else if (found.size() == found_before && !profile.profiler_info.empty()) {
      warn_(fmt::format("{}: has no results in ASCEND_PROFILER_OUTPUT; run the profiler's `analyse` on it first",
                        folder.string()));
    }
  }

  const WarningSink& warn_;
  std::set<fs::path> visited_;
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
  const auto place = [](const ProfileFolder& folder) {
    return std::tuple(folder.host_id, folder.device,
                      folder.device && !folder.host_id.empty() ? fs::path() : folder.path);
  };
  std::map<decltype(place(folders[0])), std::int32_t> ranks;
  for (const ProfileFolder& folder : folders) ranks[place(folder)];
  std::int32_t next = 0;
  for (auto& [where, rank] : ranks) rank = next++;
  for (ProfileFolder& folder : folders) folder.rank = ranks[place(folder)];
  if (ranks.size() > 1) warn("no profile states its rank; they are numbered by host, device and folder name");
}

}  // namespace

std::vector<ProfileFolder> find_profiles(const fs::path& root, const WarningSink& warn) {
  if (!fs::is_directory(root)) return {};
  const fs::path whole = fs::canonical(root);
  ProfileSearch search(warn);
  search.search(lower_case(whole.filename().string()) == framework_output ? whole.parent_path() : root, 0);
  std::vector<ProfileFolder>& found = search.found;
  number_unranked(found, warn);

  const auto preference = [](const ProfileFolder& folder) {
    return std::tuple(!folder.profiler_info.empty(), time_stamp_in(folder.path.filename().string()), folder.path);
  };
  std::sort(found.begin(), found.end(), [&](const auto& a, const auto& b) {
    return a.rank != b.rank ? a.rank < b.rank : preference(a) > preference(b);
  });
  std::vector<ProfileFolder> newest;
  for (ProfileFolder& folder : found) {
    if (newest.empty() || newest.back().rank != folder.rank) {
      newest.push_back(std::move(folder));
    } else {
      warn(fmt::format("{}: left out in favour of {}, which is rank {} too", folder.path.string(),
                       newest.back().path.string(), folder.rank));
    }
  }
  return newest;
}

}  // namespace hccl_diag::ascend
