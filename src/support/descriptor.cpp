#include "support/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace hccl_diag {
namespace {

/// Leaves `errno` as it was.
std::optional<std::pair<std::uint64_t, std::uint64_t>> device_and_inode(int number) {
  if (number < 0) return std::nullopt;
  const int cause = errno;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> file;
  // On NFS, fstat first sends all that we have written to the server. But old kernels and sandboxes have no statx.
  if (struct statx brief{}; ::statx(number, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &brief) == 0) {
    file.emplace(makedev(brief.stx_dev_major, brief.stx_dev_minor), brief.stx_ino);
  } else if (struct stat full{}; ::fstat(number, &full) == 0) {
    file.emplace(full.st_dev, full.st_ino);
  }
  errno = cause;
  return file;
}

}  // namespace

// O_NONBLOCK keeps a named pipe in a file's place from blocking us for ever; it does nothing to regular files.
Descriptor::Descriptor(const std::string& path, int flags, unsigned mode)
    : Descriptor(adopt(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode))) {}

Descriptor Descriptor::adopt(int number) {
  if (number >= 0 && number <= STDERR_FILENO) {
    ::close(std::exchange(number, ::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  }
  Descriptor owner;
  owner.number_ = number;
  owner.file_ = device_and_inode(number);
  return owner;
}

Descriptor::~Descriptor() {
  if (number() < 0) return;
  const int cause = errno;
  ::close(number_);
  errno = cause;
}

bool Descriptor::close() {
  const int own = number();
  number_ = -1;
  return ::close(own) == 0;
}

int Descriptor::number() const { return device_and_inode(number_) == file_ ? number_ : -1; }

bool Descriptor::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
    offset += static_cast<std::uint64_t>(written);
  }
  return true;
}

std::optional<std::string> Descriptor::read_from(std::uint64_t offset, std::uint64_t limit) const {
  struct stat status {};
  if (number_ < 0 || ::fstat(number(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return std::nullopt;
  }
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::string bytes(std::min(size - std::min(size, offset), limit), '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t got = ::pread(number_, &bytes[filled], bytes.size() - filled, static_cast<off_t>(offset + filled));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return std::nullopt;
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace hccl_diag
