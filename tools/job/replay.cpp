#include "job/replay.hpp"

#include <numeric>
#include <utility>

namespace hccl_diag::collectives {

ReplayTrackBuilder::ReplayTrackBuilder(std::size_t rank, const Timeline& timeline) : own_{rank, timeline.start} {
  own_.nodes.reserve(timeline.segments.size());
}

void ReplayTrackBuilder::add(const Segment& segment, bool overlaps, ReplayNode durations) {
  ReplayNode node = durations;
  node.arrives_at = segment.arrives;
  if (segment.leaves_unmarked) {
    not_waited_for_.push_back({.is_background = true, .waits_for = segment.leaves, .transfer = segment.transfer});
  } else {
    node.waits_for = segment.leaves;
    node.transfer = segment.transfer;
  }
  if (segment.work != Segment::Work::none && !overlaps && !not_waited_for_.empty()) {
    if (segment.leaves_unmarked) {
      node.is_background = true;
      node.waits_for = segment.leaves;
      node.transfer = segment.transfer;
      not_waited_for_.pop_back();
    }
    own_.nodes.insert(own_.nodes.end(), not_waited_for_.begin(), not_waited_for_.end());
    not_waited_for_.clear();
  }
  own_.nodes.push_back(node);

  if (segment.arrives == no_sync_point || segment.stream == 0) return;
  Stream& stream = streams_.try_emplace(segment.stream, Stream{{own_.rank, own_.start}}).first->second;
  if (overlaps || segment.is_queued) {
    stream.track.nodes.emplace_back(stream.last_call).arrives_at = segment.arrives;
  }
  stream.last_call = {.is_background = true, .waits_for = segment.arrives, .transfer = segment.next_transfer};
}

void ReplayTrackBuilder::finish(std::vector<ReplayTrack>& tracks) && {
  own_.nodes.insert(own_.nodes.end(), not_waited_for_.begin(), not_waited_for_.end());
  tracks.push_back(std::move(own_));
  for (auto& [id, stream] : streams_) {
    if (!stream.track.nodes.empty()) tracks.push_back(std::move(stream.track));
  }
}

Replay::Replay(std::vector<ReplayTrack> tracks, std::size_t sync_point_count) : sync_point_count_(sync_point_count) {
  constexpr std::uint32_t no_track = UINT32_MAX;
  struct Point {
    std::uint32_t missing = 0;              ///< Arrivals that are still to come.
    std::uint32_t first_waiter = no_track;  ///< The others follow through `next_waiter`.
  };
  std::vector<Point> points(sync_point_count);
  std::size_t total = 0;
  for (const ReplayTrack& track : tracks) {
    starts_.push_back(track.start);
    ranks_.push_back(track.rank);
    total += track.nodes.size();
    for (const ReplayNode& node : track.nodes) {
      if (node.arrives_at != no_sync_point) ++points[node.arrives_at].missing;
    }
  }
  nodes_.reserve(total);
  std::vector<std::size_t> done(tracks.size());
  std::vector<std::uint32_t> next_waiter(tracks.size());
  std::vector<std::uint32_t> runnable(tracks.size());
  std::iota(runnable.begin(), runnable.end(), 0);
  const auto wake = [&](Point& point) {
    point.missing = 0;
    for (auto track = std::exchange(point.first_waiter, no_track); track != no_track; track = next_waiter[track]) {
      runnable.push_back(track);
    }
  };

  for (std::size_t stuck = 0; nodes_.size() < total;) {
    if (runnable.empty()) {
      while (done[stuck] == tracks[stuck].nodes.size()) stuck = (stuck + 1) % tracks.size();
      wake(points[tracks[stuck].nodes[done[stuck]].waits_for]);
      stuck = (stuck + 1) % tracks.size();
    }
    const std::uint32_t track = runnable.back();
    runnable.pop_back();
    for (const std::vector<ReplayNode>& nodes = tracks[track].nodes; done[track] < nodes.size(); ++done[track]) {
      const ReplayNode& node = nodes[done[track]];
      if (node.waits_for != no_sync_point && points[node.waits_for].missing != 0) {
        next_waiter[track] = std::exchange(points[node.waits_for].first_waiter, track);
        break;
      }
      nodes_.emplace_back(node).track = track;
      if (node.arrives_at == no_sync_point) continue;
      Point& point = points[node.arrives_at];
      if (point.missing != 0 && --point.missing == 0) wake(point);
    }
  }
}

}  // namespace hccl_diag::collectives
