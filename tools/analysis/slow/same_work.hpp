// Compares the times that several peers took for the same piece of work.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "job/timing/timeline.hpp"

namespace hccl_diag::collectives {

/// One rank's part, and what the comparison makes of it. Times are in nanoseconds.
struct WorkSample {
  const Segment* segment = nullptr;
  std::uint32_t peer = 0;  ///< The rank's index among the peers.

  float work = 0;         ///< How long it took, by the reading of the segment that fits.
  float excess = 0;       ///< How much longer that is than the median of the others.
  float over_mean = 0;    ///< How much longer it is than the mean of all.
  float on_host = 0;      ///< The part of `excess` by which its host was late.
  bool overlaps = false;  ///< The work ran beside the rank's earlier calls, and did not wait for them.
};

/// Fills in the samples of one piece of work at a time. It remembers how much slower each rank has been, so give it the
/// pieces in the order of the program.
class WorkComparer {
 public:
  WorkComparer(std::size_t peer_count, const Timelines& timelines)
      : peers_(peer_count), basis_(timelines.basis), has_one_clock_(timelines.has_one_clock) {}

  /// Starts again at the program's first piece, and keeps only how much slower each rank is.
  void rewind() {
    for (Peer& peer : peers_) peer = {peer.excess_share};
  }

  /// Takes two samples or more.
  void judge(std::span<WorkSample> samples);

 private:
  struct Peer {
    /// Its excess as a share of the last piece of work that was seen to follow the end of a call.
    std::optional<float> excess_share;
    bool is_late_by_host = false;  ///< Its card sat idle for longer than another's in that piece.
    bool was_queued = false;       ///< Its stream held its last call back, so nothing shows when that call was ready.
    float queued_for = 0;          ///< An estimate of how long it was held back.
  };

  void judge_launches(std::span<WorkSample> samples);
  bool mark_queued(std::span<const WorkSample> samples);
  bool seems_to_overlap(std::span<const WorkSample> samples);
  void read_as_serial(std::span<WorkSample> samples);
  void update_excess_shares(std::span<const WorkSample> samples);
  void read_as_overlapped(std::span<WorkSample> samples);
  void read_as_hidden(std::span<WorkSample> samples);
  void note_late_hosts(std::span<const WorkSample> samples);
  void add_host_delays(std::span<WorkSample> samples, float Segment::*length);

  std::vector<Peer> peers_;
  TakenAt basis_;
  bool has_one_clock_;
  std::vector<float> values_;  ///< What is compared. It is parallel to the samples, as are the next two.
  std::vector<float> usual_;
  std::vector<bool> is_queued_;
};

}  // namespace hccl_diag::collectives
