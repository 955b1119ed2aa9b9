#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/capture/format/file_names.hpp"

namespace hccl_diag::capture {

/// The files of one recorded process.
struct ProcessFiles {
  std::string stem;
  std::vector<std::filesystem::path> segments;  ///< Oldest first. While the job runs, the oldest may vanish.
  std::optional<std::filesystem::path> ring;    ///< To be read with `copy_ring`.
};

/// Sorts paths into processes by their names alone, leaving out those that are no part of a capture.
std::vector<ProcessFiles> group_by_process(std::span<const std::filesystem::path> paths);

/// The processes recorded in `directory` and below it, with the rings that they still have in shared memory.
std::vector<ProcessFiles> find_processes(const std::filesystem::path& directory,
                                         const std::filesystem::path& shared_memory = shared_memory_directory);

}  // namespace hccl_diag::capture
