#include "backends/capture/writer/segment_series.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "backends/capture/format/file_names.hpp"

namespace hccl_diag::capture {
namespace {

// Deleting a segment gives up at most an eighth of the history, and reading the newest one stays cheap.
constexpr std::uint64_t least_segments = 8;
constexpr std::uint64_t largest_segment = 8 << 20;
constexpr std::uint64_t largest_chunk = 64 << 10;

bool is_on_local_disk(const Descriptor& file) {
  constexpr std::uint32_t xfs = 0x58465342;
  constexpr std::uint32_t zfs = 0x2fc12fc1;
  constexpr std::array<std::uint32_t, 8> local = {
      EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC, RAMFS_MAGIC, xfs, zfs};
  struct statfs system {};
  return ::fstatfs(file.number(), &system) != 0 ||
         std::ranges::count(local, static_cast<std::uint32_t>(system.f_type)) != 0;
}

}  // namespace

SegmentSeries::SegmentSeries(std::string directory, std::string stem, std::uint64_t max_bytes)
    : directory_(std::move(directory)),
      stem_(std::move(stem)),
      max_bytes_(max_bytes),
      segment_budget_(std::min(max_bytes / least_segments, largest_segment)) {}

std::uint64_t SegmentSeries::chunk_budget() const { return std::min(segment_budget_ / 2, largest_chunk); }

std::string SegmentSeries::path_of(std::uint64_t segment) const {
  return directory_ + '/' + segment_name(stem_, segment);
}

bool SegmentSeries::append(std::string_view chunk) {
  make_room_for(chunk.size());
  Descriptor file = open_segment();
  if (!file) return false;
  if (file.write_at(size_, chunk) && file.close()) {
    size_ += chunk.size();
    total_ += chunk.size();
    return true;
  }

  const int cause = errno;
  if (size_ == 0) {
    ::unlink(path().c_str());
  } else if (::truncate(path().c_str(), static_cast<off_t>(size_)) != 0 || cause == EFBIG) {
    begin_next_segment();
  }
  errno = cause;
  return false;
}

Descriptor SegmentSeries::open_segment() {
  if (size_ != 0) {
    Descriptor file(path(), O_WRONLY | O_NOFOLLOW);
    if (!file) begin_next_segment();
    return file;
  }
  std::error_code error;
  std::filesystem::create_directories(directory_, error);
  Descriptor file(path(), O_WRONLY | O_CREAT | O_EXCL);
  if (file) is_remote_ = !is_on_local_disk(file);
  if (!file && error) errno = error.value();
  return file;
}

void SegmentSeries::begin_next_segment() {
  older_sizes_.push_back(std::exchange(size_, 0));
  ++number_;
}

void SegmentSeries::make_room_for(std::uint64_t bytes) {
  for (; total_ + bytes > max_bytes_ && !older_sizes_.empty(); older_sizes_.pop_front()) {
    ::unlink(path_of(number_ - older_sizes_.size()).c_str());
    total_ -= older_sizes_.front();
  }
}

}  // namespace hccl_diag::capture
