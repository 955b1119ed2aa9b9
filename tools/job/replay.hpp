// Runs the finished part of a job again with other durations. A cost is the difference between two such runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "job/timing/timeline.hpp"

namespace hccl_diag::collectives {

/// A track waits for a sync point, transfers, works, and arrives at another sync point. Times are in nanoseconds.
struct ReplayNode {
  std::uint32_t track : 31 = 0;
  bool is_background : 1 = false;  ///< The transfer follows the sync point whether or not the track is there yet.
  SyncPoint waits_for = no_sync_point;
  SyncPoint arrives_at = no_sync_point;
  float transfer = 0;
  float work = 0;
  float usual_work = 0;  ///< What the rank's peers typically take for the same work.
  float mean_work = 0;   ///< What it would take if they all shared it evenly.
};

struct ReplayTrack {
  std::size_t rank = 0;  ///< An index into `Job::ranks`.
  double start = 0;
  std::vector<ReplayNode> nodes;
};

/// Turns a rank's timeline into a track for its own work, and one for each stream on which calls can queue.
class ReplayTrackBuilder {
 public:
  ReplayTrackBuilder(std::size_t rank, const Timeline& timeline);

  /// `durations` has the three durations of the segment's work. With `overlaps`, that work does not wait for the calls
  /// that ran in the background.
  void add(const Segment& segment, bool overlaps, ReplayNode durations);
  void finish(std::vector<ReplayTrack>& tracks) &&;

 private:
  struct Stream {
    ReplayTrack track;
    ReplayNode last_call;  ///< Waits for the end of the stream's latest call.
  };

  ReplayTrack own_;
  std::map<std::uint32_t, Stream> streams_;
  std::vector<ReplayNode> not_waited_for_;
};

class Replay {
 public:
  /// Wrongly matched calls can wait for each other in a circle. One of those waits is then dropped.
  Replay(std::vector<ReplayTrack> tracks, std::size_t sync_point_count);

  /// Returns when the last track ends, given the durations `work(node, rank index)` and `transfer(node)`.
  template <class Work, class Transfer>
  double run(const Work& work, const Transfer& transfer) const {
    std::vector<double> times = starts_;
    std::vector<double> reached(sync_point_count_ + 1, -std::numeric_limits<double>::infinity());
    const auto slot = [&](SyncPoint point) { return std::min<std::size_t>(point, sync_point_count_); };
    for (const ReplayNode& node : nodes_) {
      double& time = times[node.track];
      const double moved = transfer(node);
      if (node.waits_for == no_sync_point) {
        time += moved;
      } else {
        time = std::max(node.is_background ? time : time + moved, reached[node.waits_for] + moved);
      }
      time += work(node, ranks_[node.track]);
      double& arrival = reached[slot(node.arrives_at)];
      arrival = std::max(arrival, time);
    }
    return times.empty() ? 0 : std::ranges::max(times);
  }

  template <class Work>
  double run(const Work& work) const {
    return run(work, [](const ReplayNode& node) { return node.transfer; });
  }

  /// The nodes, in an order in which each comes after all that it waits for.
  const std::vector<ReplayNode>& nodes() const { return nodes_; }

 private:
  std::vector<ReplayNode> nodes_;
  std::vector<double> starts_;      ///< The time at which each track starts.
  std::vector<std::size_t> ranks_;  ///< The rank index of each track.
  std::size_t sync_point_count_;
};

}  // namespace hccl_diag::collectives
