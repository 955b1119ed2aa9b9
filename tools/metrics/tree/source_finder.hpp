#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "metrics/config/config.hpp"

namespace hccl_diag::metrics {

/// Its presence marks a directory as the output of a run.
inline constexpr std::string_view experiment_file_name = "experiment.xml";

struct SourceFile {
  std::string name;  ///< Its identity: the real path if it is readable, else the name as written.
  bool readable = false;
};

/// Applies a configuration's REPLACE and PATH rules to the names in profiles and structure files.
class SourceFinder {
 public:
  explicit SourceFinder(const Config& config) : config_(config) {}

  /// After the first REPLACE that matches whole leading directories.
  std::string replaced(std::string_view name) const;

  /// After REPLACE, a relative name is tried under the configuration's directory, each plain PATH, and then each
  /// recursive one, depth first in sorted order. The copies that an earlier run left in its output come last.
  const SourceFile& find(std::string_view name);

 private:
  SourceFile search(const std::string& name);
  void list_directories();
  void add_tree(const std::filesystem::path& directory, std::set<std::filesystem::path>& visited);
  bool holds_copies(const std::filesystem::path& directory) const;

  const Config& config_;
  std::unordered_map<std::string, SourceFile> found_;
  /// The directories in the order of the search. They are listed when they are first needed.
  std::vector<std::filesystem::path> directories_;
  std::size_t plain_directories_ = 0;
  std::vector<std::filesystem::path> postponed_;
  /// For the recursive ones, which can be thousands: the directories that have an entry of this name.
  std::unordered_map<std::string, std::vector<std::size_t>> holders_;
};

}  // namespace hccl_diag::metrics
