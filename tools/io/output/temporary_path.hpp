#pragma once

#include <cstddef>
#include <filesystem>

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

}  // namespace hccl_diag
