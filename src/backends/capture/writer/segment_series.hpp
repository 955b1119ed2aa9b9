#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace hccl_diag::capture {

/// One process's segment files. It keeps them within a budget by deleting the oldest, and overwrites nothing.
///
/// A file is open only during `append`. A process cannot exit before its files are closed, and closing one waits for a
/// stalled file system. Opening it by its path each time also shows when the directory was deleted or moved.
class SegmentSeries {
 public:
  /// Touches the disk only in `append`.
  SegmentSeries(std::string directory, std::string stem, std::uint64_t max_bytes);
  SegmentSeries(const SegmentSeries&) = delete;
  SegmentSeries& operator=(const SegmentSeries&) = delete;

  /// Adds a chunk to the current segment, whole or not at all. On failure `errno` has the cause.
  bool append(std::string_view chunk);

  /// Whether the files lie on a network or FUSE file system, where each `append` costs a server several requests.
  bool is_remote() const { return is_remote_; }

  bool is_segment_full() const { return size_ + chunk_budget() > segment_budget_; }
  void begin_next_segment();

  /// The size at which a chunk should be closed.
  std::uint64_t chunk_budget() const;
  std::uint64_t segment_number() const { return number_; }
  std::string path() const { return path_of(number_); }

 private:
  std::string path_of(std::uint64_t segment) const;
  Descriptor open_segment();
  void make_room_for(std::uint64_t bytes);

  std::string directory_;
  std::string stem_;
  std::uint64_t max_bytes_;
  std::uint64_t segment_budget_;
  std::deque<std::uint64_t> older_sizes_;  ///< The sizes of the older segments that still exist.
  std::uint64_t total_ = 0;
  std::uint64_t number_ = 0;
  std::uint64_t size_ = 0;
  bool is_remote_ = false;
};

}  // namespace hccl_diag::capture
