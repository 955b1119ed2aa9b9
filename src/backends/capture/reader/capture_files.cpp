#include "backends/capture/reader/capture_files.hpp"

#include <algorithm>
#include <map>

#include "backends/capture/reader/live_rings.hpp"

namespace hccl_diag::capture {

std::vector<ProcessFiles> group_by_process(std::span<const std::filesystem::path> paths) {
  // Segment numbers outgrow their padding, so shorter names come first. Of two copies of a segment, the first counts.
  using Segments = std::map<std::pair<std::size_t, std::string>, std::filesystem::path>;
  std::map<std::string, std::pair<Segments, std::optional<std::filesystem::path>>> by_stem;
  for (const std::filesystem::path& path : paths) {
    const std::string name = path.filename();
    const std::string stem = name.substr(0, name.find('.'));
    if (stem.empty()) continue;
    if (name.ends_with(segment_extension)) by_stem[stem].first.try_emplace({name.size(), name}, path);
    if (name.ends_with(ring_extension)) by_stem[stem].second = path;
  }

  std::vector<ProcessFiles> processes;
  for (auto& [stem, files] : by_stem) {
    ProcessFiles& process = processes.emplace_back(ProcessFiles{.stem = stem, .ring = std::move(files.second)});
    for (auto& [name, path] : files.first) process.segments.push_back(std::move(path));
  }
  return processes;
}

std::vector<ProcessFiles> find_processes(const std::filesystem::path& directory,
                                         const std::filesystem::path& shared_memory) {
  using Walk = std::filesystem::recursive_directory_iterator;
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (Walk entry(directory, std::filesystem::directory_options::skip_permission_denied, error);
       !error && entry != Walk(); entry.increment(error)) {
    std::error_code vanished;
    if (entry->is_regular_file(vanished)) paths.push_back(entry->path());
  }
  std::sort(paths.begin(), paths.end());

  std::vector<ProcessFiles> processes = group_by_process(paths);
  for (ProcessFiles& process : processes) {
    if (process.segments.empty()) continue;
    const std::filesystem::path live = shared_memory / live_ring_name(process.stem);
    if (ring_belongs_to(live, process.segments.back().parent_path())) process.ring = live;
  }
  return processes;
}

}  // namespace hccl_diag::capture
