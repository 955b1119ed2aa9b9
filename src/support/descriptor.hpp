#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hccl_diag {

/// Owns a file descriptor. Failures leave their cause in `errno`.
///
/// A job may close our descriptors, as `closefrom` does, and open files that get their numbers. So each use, closing
/// included, first checks that the number still names the same device and inode.
class Descriptor {
 public:
  Descriptor() = default;

  /// Opens with O_CLOEXEC, and never as descriptor 0, 1 or 2: a job that has closed those would write into our file.
  Descriptor(const std::string& path, int flags, unsigned mode = 0666);
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), file_(std::exchange(other.file_, std::nullopt)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    std::swap(file_, other.file_);
    return *this;
  }
  ~Descriptor();

  /// Takes over what a call such as perf_event_open returned, and likewise keeps it clear of 0, 1 and 2.
  static Descriptor adopt(int number);

  explicit operator bool() const { return number_ >= 0; }

  /// -1 if it is no longer ours, so that a call with it fails with EBADF. This costs a system call.
  int number() const;

  /// Returns false if the file system reports only now that a write has failed, as NFS does.
  bool close();

  bool write_at(std::uint64_t offset, std::string_view bytes) const;

  /// What a regular file holds from `offset` on, up to `limit` bytes.
  std::optional<std::string> read_from(std::uint64_t offset, std::uint64_t limit) const;

 private:
  int number_ = -1;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> file_;  ///< Its device and inode.
};

}  // namespace hccl_diag
