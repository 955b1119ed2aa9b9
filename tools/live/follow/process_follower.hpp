#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/capture/process_builder.hpp"
#include "formats/capture/recorded_process.hpp"
#include "live/follow/capture_listing.hpp"

namespace hccl_diag::collectives::live {

/// Follows one process's segments as they grow and rotate. It reads only what is new, and holds only the newest calls.
class ProcessFollower {
 public:
  explicit ProcessFollower(std::string stem) : stem_(std::move(stem)) {}

  /// Keeps `kept` calls of each sort per communicator. Returns whether the process gave a sign of life since the last
  /// call. `process` needs no segments.
  bool catch_up(const RecordedProcess& process, const ListedProcess& files, std::size_t kept, const WarningSink& warn);

  /// Returns the process's ranks as of the last `catch_up`.
  std::vector<UnmatchedRank> ranks(const RecordedProcess& process) const;
  Time last_sign() const { return builder_ ? builder_->time() : 0; }

 private:
  enum class Reading : std::uint8_t { everything, newest_chunks };

  void begin(const ProcessInfo& process, const ListedProcess& files, Reading reading, const WarningSink& warn);
  void read_segments(const ListedProcess& files, Reading reading, const WarningSink& warn);
  void read_rest_of_segment(const std::string& path, Reading reading, const WarningSink& warn);
  void read_chunks(std::span<const capture::Chunk> chunks, Reading reading);
  void go_to_segment(std::uint64_t number);
  void note_damage(const std::string& path, const WarningSink& warn);

  std::string stem_;
  std::size_t kept_ = 0;
  std::unique_ptr<ProcessBuilder> builder_;
  std::uint64_t segment_ = 0;
  capture::SegmentReader reader_;
  std::optional<capture::RingSnapshot> ring_;
  bool has_warned_ = false;
};

}  // namespace hccl_diag::collectives::live
