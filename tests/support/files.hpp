#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag::test {

/// A new directory that is removed, with its content, at the end of the test.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

/// Creates missing parent directories. Returns `path`.
std::filesystem::path write_file(const std::filesystem::path& path, std::string_view content);

/// A path under tests/data.
std::filesystem::path data_path(const std::filesystem::path& name);

/// A path under ../shared, which holds third-party files that may not be redistributed. Where it is absent, this
/// marks the test as skipped and the test should return.
std::optional<std::filesystem::path> shared_path_or_skip(const std::filesystem::path& name);

}  // namespace hccl_diag::test
