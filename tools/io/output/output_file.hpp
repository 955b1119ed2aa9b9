#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

#include "io/output/sink.hpp"

// Results appear whole or not at all: they are built under a temporary name, and `commit` renames them into place.
// Without a commit (an error, Ctrl-C, a closed pipe) nothing is left behind, and an older result stays as it was.
// Missing parent directories are created. Failures throw `Error`.

namespace hccl_diag {

/// An unused, hidden name in a directory. Whatever is created under it is removed with this object, and also when
/// SIGINT, SIGTERM, SIGHUP, SIGPIPE or SIGXFSZ ends the process. Signals that the program handles or ignores are left
/// alone.
class TemporaryPath {
 public:
  explicit TemporaryPath(const std::filesystem::path& directory);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::size_t slot_;
};

/// A file that a library, such as SQLite, writes by path.
class StagedFile {
 public:
  explicit StagedFile(const std::filesystem::path& destination);

  /// Where to write. Nothing exists there yet.
  const std::filesystem::path& path() const { return temporary_.path(); }
  void commit();

 private:
  std::filesystem::path destination_;
  TemporaryPath temporary_;
};

/// A file written as a stream. "-" is standard output; it, pipes and devices are written directly.
class OutputFile final : public Sink {
 public:
  explicit OutputFile(std::filesystem::path destination);
  ~OutputFile() override;

  void commit();

 private:
  void drain(std::string_view bytes) override;

  std::filesystem::path destination_;
  std::optional<StagedFile> staged_;
  int descriptor_ = -1;
};

void write_output_file(const std::filesystem::path& destination, std::string_view content);

/// A directory of files that appear together. If the destination exists, each new file or folder replaces the entry
/// of the same name, and the other entries stay.
class OutputDirectory {
 public:
  explicit OutputDirectory(const std::filesystem::path& destination);

  /// Where to write the files until `commit`.
  const std::filesystem::path& path() const { return temporary_.path(); }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }
  void commit();

 private:
  std::filesystem::path destination_;
  TemporaryPath temporary_;
};

}  // namespace hccl_diag
