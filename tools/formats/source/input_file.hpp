#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/console.hpp"

namespace hccl_diag::collectives {

/// A file to analyse, wherever its bytes lie. Any thread may read it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path) : path_(std::move(path)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile() = default;

  /// Its name in messages. It can be opened under this name only if `is_on_disk`.
  const std::filesystem::path& path() const { return path_; }
  virtual bool is_on_disk() const { return false; }

  /// Returns its present size, which may be growing, or 0 if it has vanished.
  virtual std::uint64_t size() const = 0;

  /// Up to `count` bytes from `offset` on, as they are stored; none if it has vanished. Throws `Error` on other faults.
  virtual std::string read(std::uint64_t offset, std::size_t count) const = 0;

 private:
  std::filesystem::path path_;
};

using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

std::shared_ptr<const InputFile> file_on_disk(std::filesystem::path path);
std::shared_ptr<const InputFile> file_in_memory(std::filesystem::path name, std::string bytes);

/// The files that `inputs` name, and those in and below the directories that they name, each once and in order of
/// path. Links are followed. Throws `Error` for an input that does not exist.
InputFiles list_input_files(std::span<const std::filesystem::path> inputs, const WarningSink& warn);

}  // namespace hccl_diag::collectives
