#include "analysis/slow/excess.hpp"

#include <cmath>
#include <numeric>
#include <unordered_map>

#include "analysis/slow/same_work.hpp"
#include "analysis/slow/steps.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t bin_count = 128;
constexpr std::uint32_t no_piece = UINT32_MAX;

std::uint64_t mixed(std::uint64_t hash, std::uint64_t part) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  hash = (hash * odd + part) * odd;
  return hash ^ hash >> 32;
}

std::vector<Time> cut_into_bins(const Timelines& timelines) {
  double first = -std::numeric_limits<double>::infinity();
  double last = first;
  double earliest = -first;
  for (const Timeline& rank : timelines.ranks) {
    if (rank.segments.empty()) continue;
    first = std::max(first, rank.start);
    earliest = std::min(earliest, rank.start);
    last = std::max(last, rank.end);
  }
  // A rank that joins late, or whose data begins late, must not shorten the job for the others.
  if (first - earliest > last - first) first = earliest;
  std::vector<Time> cuts;
  for (std::size_t cut = 0; cut <= bin_count && last > first; ++cut) {
    cuts.push_back(timelines.origin + static_cast<Time>(std::llround(first + (last - first) * cut / bin_count)));
  }
  return cuts;
}

/// Compares the ranks of one group, and turns their timelines into tracks of the replay.
class GroupComparer {
 public:
  GroupComparer(const Job& job, const Peers& peers, std::span<const std::size_t> group, Timelines& timelines,
                Comparison& result)
      : job_(job), peers_(peers), group_(group), timelines_(timelines), result_(result), pieces_(group.size()) {}

  std::vector<ReplayTrack> compare() && {
    for (std::size_t peer = 0; peer < group_.size(); ++peer)
      group_.size() > 1 ? number_pieces(peer) : number_own_pieces();
    judge_pieces();
    std::vector<ReplayTrack> tracks;
    for (std::size_t peer = 0; peer < group_.size(); ++peer) add_tracks(peer, tracks);
    return tracks;
  }

 private:
  std::vector<Segment>& segments_of(std::size_t peer) const { return timelines_.ranks[group_[peer]].segments; }

  static bool is_comparable(const Segment& segment) {
    return segment.work == Segment::Work::known && segment.call != nullptr;
  }

  /// Returns a key that is equal for the calls that all peers make in the same line of the program.
  std::uint64_t kind_of_work(const RankRecord& rank, const Segment& segment) const {
    const Shape& shape = rank.shape_of(*segment.call);
    const Communicator& comm = job_.communicators[segment.comm];
    // Two communicators of one size, such as the rows and the columns of a grid, differ in how far apart their ranks
    // are.
    std::uint64_t direction = comm.size() > 1 && comm.members[0] != no_rank && comm.members[1] != no_rank
                                  ? comm.members[1] - comm.members[0]
                                  : 0;
    if (is_point_to_point(shape.kind))
      direction = peers_.has_stages() && comm.global_rank(shape.peer) > rank.rank ? 1 : 0;
    return mixed(mixed(static_cast<std::uint64_t>(shape.kind) << 1 | (segment.begins_wait ? 1 : 0), comm.size()),
                 direction);
  }

  void number_pieces(std::size_t peer) {
    const RankRecord& rank = job_.ranks[group_[peer]];
    std::uint32_t next = 0;
    for (const Segment& segment : segments_of(peer)) {
      if (!is_comparable(segment)) {
        pieces_[peer].push_back(no_piece);
        continue;
      }
      const bool by_pair = peers_.has_stages() && segment.call->pair_number != 0;
      const std::uint64_t key =
          mixed(kind_of_work(rank, segment), by_pair ? segment.call->pair_number : segment.call->number);
      // Peers mostly make the same calls in the same order, which saves the search.
      if (next >= keys_.size() || keys_[next] != key) next = piece_with(key);
      pieces_[peer].push_back(next++);
    }
  }

  /// Calls `visit(index, key)` for the first peer's comparable segments from step `first_step` on. Segments at the same
  /// position in their steps get the same key.
  template <class Visit>
  void for_each_position_in_step(std::size_t first_step, const Visit& visit) const {
    const std::vector<Segment>& segments = segments_of(0);
    std::vector<std::size_t> indices;
    std::vector<std::uint32_t> kinds;
    for (std::size_t index = 0; index < segments.size(); ++index) {
      if (!is_comparable(segments[index])) continue;
      indices.push_back(index);
      kinds.push_back(static_cast<std::uint32_t>(kind_of_work(job_.ranks[group_[0]], segments[index])));
    }
    const std::vector<std::size_t> steps = find_repetitions(kinds);
    for (std::size_t step = first_step; step < steps.size(); ++step) {
      const std::size_t end = step + 1 < steps.size() ? steps[step + 1] : kinds.size();
      for (std::size_t at = steps[step]; at < end; ++at) visit(indices[at], mixed(kinds[at], at - steps[step]));
    }
  }

  /// The first step is left out, since it warms up.
  void number_own_pieces() {
    pieces_[0].assign(segments_of(0).size(), no_piece);
    for_each_position_in_step(1, [&](std::size_t index, std::uint64_t key) { pieces_[0][index] = piece_with(key); });
  }

  /// Work that is shared out evenly is also the same in every step.
  void even_out_steps(const std::vector<std::uint32_t>& piece_ends) {
    std::unordered_map<std::uint64_t, std::vector<std::span<WorkSample>>> by_position;
    for_each_position_in_step(0, [&](std::size_t index, std::uint64_t key) {
      const auto end = std::ranges::upper_bound(piece_ends, pieces_[0][index]);
      if (samples_[pieces_[0][index]].overlaps) return;
      by_position[key].emplace_back(samples_.begin() + (end == piece_ends.begin() ? 0 : end[-1]),
                                    samples_.begin() + *end);
    });
    const auto mean_of = [](std::span<const WorkSample> piece) {
      double sum = 0;
      for (const WorkSample& sample : piece) sum += sample.work - sample.over_mean;
      return sum / piece.size();
    };
    for (const auto& [key, pieces] : by_position) {
      double mean = 0;
      for (const std::span<WorkSample> piece : pieces) mean += mean_of(piece) / pieces.size();
      for (const std::span<WorkSample> piece : pieces) {
        const auto over_other_steps = static_cast<float>(mean_of(piece) - mean);
        for (WorkSample& sample : piece) sample.over_mean += over_other_steps;
      }
    }
  }

  std::uint32_t piece_with(std::uint64_t key) {
    const auto [entry, is_new] = piece_of_key_.try_emplace(key, keys_.size());
    if (is_new) keys_.push_back(key);
    return entry->second;
  }

  /// Sorts the samples by piece. Each entry of `pieces_` becomes the index of its sample.
  void judge_pieces() {
    std::vector<std::uint32_t> ends(keys_.size() + 1);
    for (const std::vector<std::uint32_t>& of_peer : pieces_) {
      for (const std::uint32_t piece : of_peer) ends[piece == no_piece ? 0 : piece + 1] += piece == no_piece ? 0 : 1;
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    samples_.resize(ends.back());
    for (std::uint32_t peer = 0; peer < group_.size(); ++peer) {
      for (std::size_t index = 0; index < pieces_[peer].size(); ++index) {
        std::uint32_t& piece = pieces_[peer][index];
        if (piece != no_piece)
          samples_[piece = ends[piece]++] = {
              .segment = &segments_of(peer)[index], .peer = peer, .work = segments_of(peer)[index].after_end};
      }
    }
    // The judge learns from the first pieces how much slower each rank is, and then reads them again in that light.
    constexpr std::size_t pieces_to_learn_from = 512;
    WorkComparer judge(group_.size(), timelines_);
    for (const std::size_t count : {std::min(pieces_to_learn_from, keys_.size() / 2), keys_.size()}) {
      judge.rewind();
      for (std::size_t piece = 0, first = 0; piece < count; first = ends[piece++]) {
        if (ends[piece] - first > 1) judge.judge(std::span(samples_).subspan(first, ends[piece] - first));
      }
    }
    ends.pop_back();
    if (group_.size() > 1) even_out_steps(ends);
  }

  std::size_t bin_of(double time) const {
    const auto first = static_cast<double>(elapsed(timelines_.origin, result_.cuts.front()));
    return static_cast<std::size_t>(std::clamp((time - first) / result_.span() * bin_count, 0.0, bin_count - 1.0));
  }

  void add_excess(const Segment& segment, const WorkSample& sample, const ReplayNode& node, RankExcess& rank) const {
    if (segment.work == Segment::Work::unknown) rank.unknown += segment.length;
    if (segment.work != Segment::Work::known) return;
    rank.work += node.work;
    rank.usual_work += node.usual_work;
    rank.on_host += sample.on_host;
    rank.in_card_waits += std::max(0.F, segment.after_end - segment.launch_lead - segment.after_sync);
    // Work that spans several bins has its excess spread over them.
    const std::size_t first = bin_of(segment.time - node.work);
    const std::size_t last = bin_of(segment.time);
    for (std::size_t bin = first; bin <= last; ++bin)
      rank.by_bin[bin] += sample.excess / static_cast<float>(last - first + 1);
    rank.largest.add(sample.excess);
  }

  void add_tracks(std::size_t peer, std::vector<ReplayTrack>& tracks) const {
    Timeline timeline = std::exchange(timelines_.ranks[group_[peer]], {});
    if (timeline.segments.empty()) return;
    RankExcess& excess = result_.ranks[group_[peer]];
    std::fill(excess.by_bin.begin() + static_cast<std::ptrdiff_t>(bin_of(timeline.start)),
              excess.by_bin.begin() + static_cast<std::ptrdiff_t>(bin_of(timeline.end)) + 1, 0.F);
    ReplayTrackBuilder builder(group_[peer], timeline);
    for (std::size_t index = 0; index < timeline.segments.size(); ++index) {
      const Segment& segment = timeline.segments[index];
      const WorkSample sample =
          pieces_[peer][index] == no_piece ? WorkSample{.work = segment.after_end} : samples_[pieces_[peer][index]];
      const float work = sample.work;
      const ReplayNode node{.work = work,
                            .usual_work = std::max(0.F, work - sample.excess),
                            .mean_work = std::max(0.F, work - sample.over_mean)};
      add_excess(segment, sample, node, excess);
      builder.add(segment, sample.overlaps, node);
    }
    std::move(builder).finish(tracks);
  }

  const Job& job_;
  const Peers& peers_;
  std::span<const std::size_t> group_;
  Timelines& timelines_;
  Comparison& result_;
  std::vector<std::vector<std::uint32_t>> pieces_;  ///< For each segment of each peer, the piece of work that it is.
  std::vector<std::uint64_t> keys_;                 ///< The key of each piece of work.
  std::unordered_map<std::uint64_t, std::uint32_t> piece_of_key_;
  std::vector<WorkSample> samples_;
};

}  // namespace

Comparison compare_with_peers(const Job& job, const Peers& peers, Timelines timelines) {
  Comparison result{.cuts = cut_into_bins(timelines)};
  result.ranks.assign(job.ranks.size(), {.by_bin = std::vector<float>(result.cuts.empty() ? 0 : bin_count, NAN)});
  if (result.cuts.empty()) return result;
  std::vector<std::vector<ReplayTrack>> tracks(peers.groups.size());
  parallel_for(peers.groups.size(), [&](std::size_t group) {
    tracks[group] = GroupComparer(job, peers, peers.groups[group], timelines, result).compare();
  });
  for (std::vector<ReplayTrack>& of_group : tracks) std::ranges::move(of_group, std::back_inserter(result.tracks));
  return result;
}

}  // namespace hccl_diag::collectives
