// Crash rings that still lie in this host's shared memory.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/capture/format/file_names.hpp"

namespace hccl_diag::capture {

/// Whether the ring at `path` belongs to a process that writes its capture into `directory`. A copy of that directory
/// does not count: it stands for an earlier moment.
bool ring_belongs_to(const std::filesystem::path& path, const std::filesystem::path& directory);

/// The rings of the processes, dead or alive, that write their capture into `directory`.
std::vector<std::filesystem::path> rings_of(const std::filesystem::path& directory,
                                            const std::filesystem::path& shared_memory = shared_memory_directory);

/// The living process that owns the ring, by its id as the caller sees it. 0 if there is none, or it is out of sight.
int owner_of_ring(const std::filesystem::path& path);

/// A consistent copy of a ring, which says when it was made and whether the process lived. A ring that is a copy
/// already comes back unchanged. Empty if the file cannot be read, as when its process has just exited.
std::optional<std::string> copy_ring(const std::filesystem::path& path);

struct CollectedRings {
  std::size_t moved = 0;
  std::size_t still_alive = 0;
  std::vector<std::string> problems;
};

/// Moves the rings of the dead processes that wrote into `directory` there, and makes it again if it has vanished. A
/// ring that cannot be stored stays.
CollectedRings collect_dead_rings(const std::filesystem::path& directory,
                                  const std::filesystem::path& shared_memory = shared_memory_directory);

}  // namespace hccl_diag::capture
