#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/source/input_file.hpp"

namespace hccl_diag::collectives::live {

/// Which files one process has. The writer numbers its segments without holes, and deletes the oldest.
struct ListedProcess {
  std::string directory;
  std::uint64_t first_segment = UINT64_MAX;  ///< Above `last_segment` if it has none.
  std::uint64_t last_segment = 0;
  bool has_stored_ring = false;

  bool operator==(const ListedProcess&) const = default;
};

/// By the stem of their file names.
using ListedProcesses = std::map<std::string, ListedProcess, std::less<>>;

/// Its segments, oldest first, without its ring.
InputFiles segments_of(std::string_view stem, const ListedProcess& process);

/// The capture files in and below some directories. While none comes or goes, a refresh costs one look at each
/// directory, however many files it holds.
class CaptureListing {
 public:
  /// Throws `Error` if one of them is no directory. They may vanish later.
  explicit CaptureListing(std::vector<std::filesystem::path> roots);

  /// Returns whether `processes` changed.
  bool refresh(const WarningSink& warn);
  const ListedProcesses& processes() const { return processes_; }

 private:
  std::vector<std::filesystem::path> roots_;
  /// The time at which each directory had last changed when it was listed.
  std::map<std::string, std::int64_t> change_times_;
  bool is_settled_ = false;
  ListedProcesses processes_;
};

}  // namespace hccl_diag::collectives::live
