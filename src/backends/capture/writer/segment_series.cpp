#include "backends/capture/writer/segment_series.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "backends/capture/format/file_names.hpp"

namespace hccl_diag::capture {
namespace {

// Deleting a segment gives up at most an eighth of the history, and reading the newest one stays cheap.
constexpr std::uint64_t least_segments = 8;
constexpr std::uint64_t largest_segment = 8 << 20;
constexpr std::uint64_t largest_chunk = 64 << 10;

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
  if (file_.number() < 0 && !open_segment()) return false;
  if (file_.write_at(size_, chunk)) {
    size_ += chunk.size();
    total_ += chunk.size();
    return true;
  }

  const int cause = errno;
  if (size_ == 0) {
    file_ = {};
    ::unlink(path().c_str());
  } else if (::ftruncate(file_.number(), static_cast<off_t>(size_)) != 0 || cause == EFBIG) {
    begin_next_segment();
  }
  errno = cause;
  return false;
}

bool SegmentSeries::open_segment() {
  file_ = {};        // First, or it would take a new descriptor with its old number for its own, and close that.
  if (size_ != 0) {  // The job has closed our descriptor.
    file_ = Descriptor(path(), O_WRONLY | O_NOFOLLOW);
    if (!file_) begin_next_segment();
  } else {
    std::error_code error;
    std::filesystem::create_directories(directory_, error);
    file_ = Descriptor(path(), O_WRONLY | O_CREAT | O_EXCL);
    if (!file_ && error) errno = error.value();
  }
  return static_cast<bool>(file_);
}

void SegmentSeries::begin_next_segment() {
  older_sizes_.push_back(std::exchange(size_, 0));
  file_ = {};
  ++number_;
}

void SegmentSeries::make_room_for(std::uint64_t bytes) {
  for (; total_ + bytes > max_bytes_ && !older_sizes_.empty(); older_sizes_.pop_front()) {
    ::unlink(path_of(number_ - older_sizes_.size()).c_str());
    total_ -= older_sizes_.front();
  }
}

}  // namespace hccl_diag::capture
