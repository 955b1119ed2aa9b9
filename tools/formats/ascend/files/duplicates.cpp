#include <algorithm>
#include <ctime>
#include <map>
#include <tuple>

#include "formats/ascend/files/read_profile.hpp"
#include "io/error.hpp"
#include "io/input/text.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::ascend {
namespace {

/// No job is stopped, started again and profiled within so many seconds.
constexpr std::time_t shortest_restart = 60;

std::string stamp_of(const std::filesystem::path& path) { return time_stamp_in(path.filename().string()); }

/// Older exports are named msprof_DEVICE_MODEL_ITERATION, perhaps with a time stamp. Returns the model and iteration.
std::optional<std::string> iteration_of(const std::filesystem::path& path) {
  const std::string file = path.filename().string();
  std::string name = file.substr(0, file.find('.'));
  if (const std::string stamp = stamp_of(path); !stamp.empty())
    name.erase(std::max<std::size_t>(name.find(stamp), 1) - 1);
  const std::size_t device = name.find('_');
  const std::size_t rest = name.find('_', device + 1);
  if (rest == std::string::npos || !parse_integer(name.substr(device + 1, rest - device - 1))) return {};
  return name.substr(rest, 6) == "_slice" ? std::nullopt : std::optional(name.substr(rest));
}

std::time_t seconds_of(const std::string& stamp) {
  std::tm date{};
  return strptime(stamp.substr(0, 14).c_str(), "%Y%m%d%H%M%S", &date) == nullptr ? 0 : timegm(&date);
}

/// PyTorch names a folder for its host and process, and then the time. One process may write several.
bool are_two_jobs(const ProfileFolder& a, const ProfileFolder& b) {
  if (a.profiler_info.empty() != b.profiler_info.empty()) return false;
  const bool share_parent = a.path.parent_path() == b.path.parent_path();
  if (stamp_of(a.path).empty() || stamp_of(b.path).empty()) return !share_parent;
  const auto process_of = [](const ProfileFolder& folder) {
    const std::string name = folder.path.filename().string();
    return name.starts_with("PROF_") ? "" : name.substr(0, name.find(stamp_of(folder.path)));
  };
  return (!share_parent || process_of(a) != process_of(b)) &&
         std::abs(seconds_of(stamp_of(a.path)) - seconds_of(stamp_of(b.path))) < shortest_restart;
}

/// The ops of such files are matched by their order, which a file that only some ranks have would upset.
void keep_common_iterations(std::vector<ProfileFolder>& folders, const WarningSink& warn) {
  std::map<std::string, std::size_t> holders;
  std::size_t most = 0;
  for (const ProfileFolder& folder : folders) {
    for (const std::filesystem::path& path : folder.timeline) {
      if (const auto iteration = iteration_of(path)) most = std::max(most, ++holders[*iteration]);
    }
  }
  for (ProfileFolder& folder : folders) {
    const std::size_t dropped = std::erase_if(folder.timeline, [&](const std::filesystem::path& path) {
      const auto iteration = iteration_of(path);
      return iteration && holders[*iteration] < most;
    });
    if (dropped == 0) continue;
    warn(fmt::format("{}: left out {} that another rank lacks", folder.path.string(), counted(dropped, "iteration")));
  }
}

}  // namespace

std::string time_stamp_in(std::string_view name) {
  for (std::size_t at = 0; (at = name.find_first_of("0123456789", at)) != std::string_view::npos;) {
    const std::string_view digits = name.substr(at, name.find_first_not_of("0123456789", at) - at);
    if (digits.size() >= 14) return std::string(digits);
    at += digits.size();
  }
  return {};
}

void add_timeline_file(const std::filesystem::path& path, ProfileFolder& profile) {
  std::vector<std::filesystem::path>& files = profile.timeline;
  if (const auto iteration = iteration_of(path)) {
    // Files come by name, so of two for one iteration the later is the newer.
    std::erase_if(files, [&](const auto& other) { return iteration_of(other).value_or(*iteration) == *iteration; });
    return files.push_back(path);
  }
  const std::string newest = files.empty() ? "" : stamp_of(files[0]);
  if (stamp_of(path) < newest) return;
  if (stamp_of(path) > newest || path.filename().string().find("slice") == std::string::npos) files.clear();
  std::erase(files, std::filesystem::path(path) += ".gz");
  files.push_back(path);
}

std::vector<ProfileFolder> newest_of_each_rank(std::vector<ProfileFolder> found, const WarningSink& warn) {
  const auto preference = [](const ProfileFolder& folder) {
    return std::tuple(!folder.profiler_info.empty(), stamp_of(folder.path), folder.path);
  };
  std::sort(found.begin(), found.end(), [&](const auto& a, const auto& b) {
    return a.rank != b.rank ? a.rank < b.rank : preference(a) > preference(b);
  });
  std::vector<ProfileFolder> newest;
  for (ProfileFolder& folder : found) {
    if (newest.empty() || newest.back().rank != folder.rank) {
      newest.push_back(std::move(folder));
    } else if (are_two_jobs(newest.back(), folder)) {
      fail("the input holds two jobs: {} and {} are both rank {}; give the folders of one", newest.back().path.string(),
           folder.path.string(), folder.rank);
    } else {
      warn(fmt::format("{}: left out in favour of {}, which is rank {} too", folder.path.string(),
                       newest.back().path.string(), folder.rank));
    }
  }
  keep_common_iterations(newest, warn);
  return newest;
}

}  // namespace hccl_diag::ascend
