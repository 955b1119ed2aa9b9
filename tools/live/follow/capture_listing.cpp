#include "live/follow/capture_listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <memory>
#include <set>

#include "backends/capture/format/file_names.hpp"
#include "io/error.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace hccl_diag::collectives::live {
namespace {

/// No process keeps more, so a stray file with a huge number cannot make us count up to it.
constexpr std::uint64_t most_segments = 1 << 16;

/// 0 if it is gone. Opening it makes an NFS client ask the server, which `stat` would not.
std::int64_t change_time_of(const std::string& directory) {
  const Descriptor opened(directory, O_RDONLY | O_DIRECTORY);
  struct stat status {};
  if (!opened || ::fstat(opened.number(), &status) != 0) return 0;
  return (std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec)).count();
}

void note_file(std::string_view name, ListedProcesses& processes) {
  const std::size_t dot = name.find('.');
  if (dot == 0 || dot == std::string_view::npos) return;
  std::uint64_t number = 0;
  const auto [after, error] = std::from_chars(name.data() + dot + 1, name.data() + name.size(), number);
  const bool is_segment = error == std::errc() && number != UINT64_MAX &&
                          std::string_view(after, name.data() + name.size()) == capture::segment_extension;
  if (!is_segment && name.substr(dot) != capture::ring_extension) return;

  auto known = processes.find(name.substr(0, dot));
  if (known == processes.end()) known = processes.emplace(name.substr(0, dot), ListedProcess()).first;
  ListedProcess& process = known->second;
  process.has_stored_ring |= !is_segment;
  if (!is_segment) return;
  process.last_segment = std::max(process.last_segment, number);
  const std::uint64_t lowest = process.last_segment - std::min(process.last_segment, most_segments);
  process.first_segment = std::max(std::min(process.first_segment, number), lowest);
}

/// One pass over the directories. It takes names as `readdir` gives them: a large job has 30,000 segments.
struct DirectoryWalk {
  const WarningSink& warn;
  std::map<std::string, std::int64_t> change_times = {};
  ListedProcesses processes = {};
  std::set<std::filesystem::path> visited = {};

  void add(const std::string& directory) {
    std::error_code ignored;
    if (!visited.insert(std::filesystem::weakly_canonical(directory, ignored)).second) return;
    change_times[directory] = change_time_of(directory);
    ListedProcesses here;
    for (const std::string& below : list(directory, here)) add(below);
    for (auto& [stem, process] : here) {
      process.directory = directory;
      const auto [copy, is_new] = processes.try_emplace(stem, process);
      if (!is_new && process.last_segment >= copy->second.last_segment) copy->second = process;
    }
  }

  /// Returns the directories in it.
  std::set<std::string> list(const std::string& directory, ListedProcesses& found) const {
    std::set<std::string> directories;
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(directory.c_str()), ::closedir);
    if (!stream && errno != ENOENT) warn(text("{}: cannot list: {}", directory, error_text(errno)));
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    while (const dirent* entry = stream ? ::readdir(stream.get()) : nullptr) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      note_file(name, found);
      if (entry->d_type == DT_REG || name.ends_with(capture::segment_extension)) continue;
      std::error_code vanished;
      std::string path = text("{}/{}", directory, name);
      if (std::filesystem::is_directory(path, vanished)) directories.insert(std::move(path));
    }
    return directories;
  }
};

}  // namespace

InputFiles segments_of(std::string_view stem, const ListedProcess& process) {
  InputFiles files;
  for (std::uint64_t number = process.first_segment; number <= process.last_segment; ++number) {
    files.push_back(file_on_disk(process.directory + '/' + capture::segment_name(stem, number)));
  }
  return files;
}

CaptureListing::CaptureListing(std::vector<std::filesystem::path> roots) : roots_(std::move(roots)) {
  for (const std::filesystem::path& root : roots_) {
    if (!Descriptor(root, O_RDONLY | O_DIRECTORY)) fail_with_errno(root, "open the directory");
  }
}

bool CaptureListing::refresh(const WarningSink& warn) {
  const auto is_unchanged = [](const auto& entry) { return change_time_of(entry.first) == entry.second; };
  if (is_settled_ && std::ranges::all_of(change_times_, is_unchanged)) return false;

  DirectoryWalk walk{warn};
  for (const std::filesystem::path& root : roots_) walk.add(root);
  // File times are coarse, so a change just after a listing may leave them as they were. A second listing finds it.
  is_settled_ = walk.change_times == change_times_;
  change_times_ = std::move(walk.change_times);
  return std::exchange(processes_, std::move(walk.processes)) != processes_;
}

}  // namespace hccl_diag::collectives::live
