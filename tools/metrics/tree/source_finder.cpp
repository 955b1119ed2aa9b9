#include "metrics/tree/source_finder.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace hccl_diag::metrics {
namespace {

namespace fs = std::filesystem;

std::optional<SourceFile> readable_file(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || access(path.c_str(), R_OK) != 0) return std::nullopt;
  const fs::path real = fs::canonical(path, error);
  return error ? std::nullopt : std::optional(SourceFile{real.string(), true});
}

}  // namespace

std::string SourceFinder::replaced(std::string_view name) const {
  for (const Replacement& rule : config_.replacements) {
    if (!name.starts_with(rule.in)) continue;
    name.remove_prefix(std::min(name.size(), name.find_first_not_of('/', rule.in.size())));
    return rule.out + std::string(name);
  }
  return std::string(name);
}

const SourceFile& SourceFinder::find(std::string_view name) {
  const auto [entry, added] = found_.try_emplace(std::string(name));
  if (added) entry->second = search(replaced(name));
  return entry->second;
}

SourceFile SourceFinder::search(const std::string& name) {
  const fs::path path = name;
  if (path.is_absolute()) return readable_file(path).value_or(SourceFile{name});

  if (directories_.empty()) list_directories();
  for (std::size_t directory = 0; directory < plain_directories_; ++directory) {
    if (const std::optional<SourceFile> file = readable_file(directories_[directory] / path)) return *file;
  }
  const auto first_part = std::find_if(path.begin(), path.end(), [](const fs::path& part) { return part != "."; });
  if (first_part == path.end()) return {name};
  for (const std::size_t directory : holders_[first_part->string()]) {
    if (const std::optional<SourceFile> file = readable_file(directories_[directory] / path)) return *file;
  }
  return {name};
}

void SourceFinder::list_directories() {
  directories_.push_back(config_.directory);
  for (const SearchPath& path : config_.search_paths) {
    if (!path.recursive) directories_.push_back(path.directory);
  }
  plain_directories_ = directories_.size();
  std::set<fs::path> visited;
  for (const SearchPath& path : config_.search_paths) {
    if (path.recursive) add_tree(path.directory, visited);
  }
  for (const fs::path& copies : std::exchange(postponed_, {})) add_tree(copies, visited);
}

bool SourceFinder::holds_copies(const fs::path& directory) const {
  const auto is_its_view = [&](const SearchPath& path) {
    return !path.copy_to.empty() && *fs::path(path.copy_to).lexically_normal().begin() == directory.filename();
  };
  std::error_code absent;
  return std::ranges::any_of(config_.search_paths, is_its_view) &&
         fs::exists(directory.parent_path() / experiment_file_name, absent);
}

void SourceFinder::add_tree(const fs::path& directory, std::set<fs::path>& visited) {
  std::error_code error;
  const fs::path real = fs::canonical(directory, error);
  if (error || !visited.insert(real).second) return;
  const std::size_t position = directories_.size();
  directories_.push_back(real);
  holders_[".."].push_back(position);

  std::vector<fs::path> subdirectories;
  for (fs::directory_iterator entry(real, error), end; !error && entry != end; entry.increment(error)) {
    holders_[entry->path().filename().string()].push_back(position);
    if (std::error_code broken_link; entry->is_directory(broken_link)) subdirectories.push_back(entry->path());
  }
  std::sort(subdirectories.begin(), subdirectories.end());
  for (const fs::path& subdirectory : subdirectories) {
    holds_copies(subdirectory) ? postponed_.push_back(subdirectory) : add_tree(subdirectory, visited);
  }
}

}  // namespace hccl_diag::metrics
