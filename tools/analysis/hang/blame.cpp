#include "analysis/hang/blame.hpp"

#include <algorithm>

#include "analysis/hang/habits.hpp"

namespace hccl_diag::collectives::hang {
namespace {

using Node = Digraph::Node;

/// Ranks that wait for one another and for nobody else, or one rank that waits for nobody.
struct DeadEnd {
  std::vector<Rank> ranks;
  std::vector<const Blocker*> ops;

  bool is_lone_rank() const { return ops.empty(); }
  bool is_cycle() const { return !std::ranges::all_of(ops, &Blocker::all_entered); }
};

class Judge : Evidence {
 public:
  explicit Judge(const Evidence& evidence) : Evidence(evidence) {}

  Blame judge() && {
    for (const RankRecord& rank : job.ranks) blame_if_stopped(rank.rank);
    const std::vector<DeadEnd> ends = follow_waits();
    for (const DeadEnd& end : ends) weigh_by_itself(end);
    std::vector<Node> plain_culprits;
    for (const auto& [rank, condition] : blame_.culprits) plain_culprits.push_back(rank);
    const std::vector<std::uint32_t> to_culprit = graph.possible().reversed().distances_from(plain_culprits);
    for (const DeadEnd& end : ends) {
      if (to_culprit[end.ranks.front()] == Digraph::unreachable) weigh_with_others(end);
    }
    if (job.format == Format::flight_recorder) blame_idle_ranks_behind_the_queues();
    weigh_missing_ranks(ends);
    if (blame_.culprits.empty() && is_over && !blame_.is_stuck) blame_last_awaited(ends);

    std::erase_if(blame_.suspects, [&](Rank rank) { return blame_.culprits.contains(rank); });
    make_set(blame_.suspects);
    return std::move(blame_);
  }

 private:
  bool is_stalled(Rank rank) const { return standings[rank].quiet >= patience.stall; }

  Condition condition_of_stopped(Rank rank) const {
    const Standing& standing = standings[rank];
    if (standing.record->life.exit) return Condition::exited;
    // A launcher that kills the survivors also kills a rank that had been frozen all along.
    const bool may_have_been_frozen = is_over && stops.outlived_by(rank) >= patience.stall;
    return standing.is_gone() && !may_have_been_frozen ? Condition::died : Condition::died_or_frozen;
  }

  void blame(Rank rank, Condition condition) {
    blame_.culprits.try_emplace(rank, condition);
    blame_.has_first_cause = true;
  }

  /// These need nobody to wait for them. A rank that had itself waited for long ended by a timeout.
  void blame_if_stopped(Rank rank) {
    const Standing& standing = standings[rank];
    if (standing.is_frozen() && !standing.has_finished) blame(rank, Condition::frozen);
    const bool was_waiting = !standing.held_by.empty() && standing.quiet >= patience.unusual;
    if (standing.is_gone() && stops.stopped_first(rank) && !was_waiting && !is_stalled(rank)) {
      blame(rank, condition_of_stopped(rank));
    }
  }

  /// A rank that polls for a collective waits as surely as one that blocks. One may post a receive long in advance.
  bool is_waiter(Rank rank) const {
    const Standing& standing = standings[rank];
    if (standing.record == nullptr || standing.is_hidden || blame_.culprits.contains(rank)) return false;
    if (standing.has_finished) return !standing.held_by.empty() && is_over;
    const bool polls =
        std::ranges::any_of(standing.pending, [](const RankCall& call) { return !call.op.is_point_to_point(); });
    return (!standing.held_by.empty() || polls) && standing.quiet >= patience.unusual;
  }

  std::vector<DeadEnd> follow_waits() {
    std::vector<Node> overdue;
    for (Rank rank = 0; rank < standings.size(); ++rank) {
      if (!is_waiter(rank)) continue;
      blame_.waiters.push_back(rank);
      if (is_stalled(rank)) overdue.push_back(rank);
    }
    const bool some_block =
        std::ranges::any_of(blame_.waiters, [&](Rank rank) { return !standings[rank].held_by.empty(); });
    const Digraph& waits = some_block ? graph.certain() : graph.possible();
    from_overdue_ = waits.distances_from(overdue);

    std::vector<DeadEnd> ends;
    for (const std::vector<Node>& nodes : waits.dead_ends_from(blame_.waiters)) {
      DeadEnd end;
      for (const Node node : nodes)
        graph.is_rank(node) ? end.ranks.push_back(node) : end.ops.push_back(&graph.blocker(node));
      const bool only_polls = !some_block && !end.is_lone_rank();
      if (end.ranks.empty() && is_overdue(nodes.front())) blame_.is_stuck = true;
      if (!end.ranks.empty() && !only_polls) ends.push_back(std::move(end));
    }
    return ends;
  }

  /// Whether some rank has waited for it, directly or not, for longer than the stall time.
  bool is_overdue(Node node) const { return from_overdue_[node] != Digraph::unreachable; }

  bool stopped_unprovoked(Rank rank) const {
    return stops.stopped_first(rank) && !is_stalled(rank) && (standings[rank].is_gone() || is_overdue(rank));
  }

  /// A survivor may answer the launcher's signal with an orderly exit.
  bool outlived_a_culprit(Rank rank) const {
    return std::ranges::any_of(blame_.culprits, [&](const auto& culprit) {
      return stops.stopped_first(culprit.first) && stops.outlived_by(culprit.first) > stops.outlived_by(rank);
    });
  }

  /// Blames the ranks that wait for nothing at all.
  void weigh_by_itself(const DeadEnd& end) {
    for (const Rank rank : end.ranks) {
      const Standing& standing = standings[rank];
      if (standing.record == nullptr || (standing.is_hidden && !standing.is_gone())) continue;
      if (stopped_unprovoked(rank)) blame(rank, condition_of_stopped(rank));
      if (!end.is_lone_rank()) continue;
      if (standing.has_finished && standing.is_gone() && !outlived_a_culprit(rank)) blame(rank, Condition::exited);
      if (!is_overdue(rank) || !is_stalled(rank)) continue;
      if (standing.is_gone() && stops.stopped_first(rank)) {
        blame(rank, condition_of_stopped(rank));
      } else if (graph.is_behind(rank)) {
        blame(rank, Condition::never_finished);
      } else if (standing.pending.empty() && !standing.replays_graph) {
        blame(rank, Condition::never_entered);
      }
    }
  }

  /// The ranks that are idle with nothing unfinished, and that unfinished calls may be waiting for.
  std::vector<Rank> idle_ranks_beyond(std::span<const Rank> ranks) const {
    const std::vector<std::uint32_t> distances = graph.possible().distances_from(ranks);
    std::vector<Rank> idle;
    for (const RankRecord& rank : job.ranks) {
      const Standing& standing = standings[rank.rank];
      if (distances[rank.rank] != Digraph::unreachable && standing.held_by.empty() && standing.pending.empty() &&
          !standing.has_finished && !standing.is_hidden && !standing.replays_graph && is_stalled(rank.rank)) {
        idle.push_back(rank.rank);
      }
    }
    return idle;
  }

  /// A second rank that stopped may hold up only ops that are still queued behind those that wait for the first.
  void blame_idle_ranks_behind_the_queues() {
    for (const Rank rank : idle_ranks_beyond(blame_.waiters)) blame(rank, Condition::never_entered);
  }

  /// Weighs ranks whose unfinished calls lead to no culprit so far.
  void weigh_with_others(const DeadEnd& end) {
    const Rank first = end.ranks.front();
    if (standings[first].record == nullptr) return;

    const auto is_beyond_doubt = [&](Rank rank) {
      const Standing& standing = standings[rank];
      return is_overdue(rank) && is_stalled(rank) && !standing.is_hidden &&
             !(standing.replays_graph && end.is_lone_rank());
    };
    if (!std::ranges::all_of(end.ranks, is_beyond_doubt)) {
      blame_.suspects.insert(blame_.suspects.end(), end.ranks.begin(), end.ranks.end());
    } else if (end.is_lone_rank()) {
      blame(first, Condition::never_entered);
    } else if (const std::vector<Rank> idle = idle_ranks_beyond(end.ranks); !idle.empty()) {
      for (const Rank rank : idle) blame(rank, Condition::never_entered);
    } else {
      blame_group(end);
    }
  }

  /// A dump may leave open whom a message is for, or which op a device is at. Every possibility is then an edge.
  bool rests_on_guesses(const DeadEnd& end) const {
    const auto has_unknown_peer = [](const Blocker* op) {
      return op->call.op.is_point_to_point() && op->awaited.size() > 1;
    };
    const auto has_unknown_order = [&](Rank rank) {
      const std::vector<RankCall>& calls = standings[rank].held_by;
      return calls.size() > 1 &&
             std::ranges::any_of(calls, [](const RankCall& call) { return !call.op.is_point_to_point(); });
    };
    return job.format == Format::flight_recorder &&
           (std::ranges::any_of(end.ops, has_unknown_peer) || std::ranges::any_of(end.ranks, has_unknown_order));
  }

  void blame_group(const DeadEnd& end) {
    blame_.is_stuck = true;
    if (rests_on_guesses(end)) {
      blame_.suspects.insert(blame_.suspects.end(), end.ranks.begin(), end.ranks.end());
    } else if (end.is_cycle()) {
      blame_.cycles.push_back(end.ranks);
      for (const Rank rank : odd_ones_of_cycle(end)) blame_.culprits.try_emplace(rank, Condition::deadlocked);
    } else if (end.ranks.size() < job.ranks.size() || end.ranks.size() == 1) {
      for (const Rank rank : end.ranks) blame_.culprits.try_emplace(rank, Condition::never_finished);
    }
  }

  /// Those that left their habit; else those that are not in the collective that most are in; else all.
  std::vector<Rank> odd_ones_of_cycle(const DeadEnd& end) const {
    std::vector<RankCall> last_calls;
    for (const Rank rank : end.ranks) last_calls.push_back(standings[rank].last);
    std::vector<Rank> odd = ranks_out_of_habit(last_calls);
    if (!odd.empty()) return odd;
    for (const Blocker* op : end.ops) {
      odd.clear();
      std::ranges::set_difference(end.ranks, op->waiting, std::back_inserter(odd));
      if (!odd.empty() && 2 * odd.size() < end.ranks.size()) return odd;
    }
    return end.ranks;
  }

  /// A rank that dies writes no dump, but it does leave a capture. So a missing capture is the weakest evidence.
  void weigh_missing_ranks(const std::vector<DeadEnd>& ends) {
    const bool is_evidence =
        job.format == Format::flight_recorder || (blame_.culprits.empty() && blame_.suspects.empty());
    for (const DeadEnd& end : ends) {
      const Rank rank = end.ranks.front();
      if (standings[rank].record != nullptr) continue;
      if (is_evidence && is_overdue(rank) && std::ranges::binary_search(job.missing_ranks, rank)) {
        blame(rank, Condition::no_data);
      } else {
        blame_.suspects.push_back(rank);
      }
    }
  }

  /// The job was killed before the stall time had passed, but it had already stood still.
  void blame_last_awaited(const std::vector<DeadEnd>& ends) {
    for (const DeadEnd& end : ends) {
      const Standing& standing = standings[end.ranks.front()];
      if (standing.record == nullptr || standing.is_hidden || standing.replays_graph) continue;
      const auto is_waiting = [&](Rank rank) { return std::ranges::binary_search(blame_.waiters, rank); };
      if (!end.is_lone_rank() && std::ranges::all_of(end.ranks, is_waiting)) {
        blame_group(end);
        continue;
      }
      for (const Rank rank : end.ranks) {
        if (end.is_lone_rank() && standing.quiet >= patience.unusual) {
          blame(rank, graph.is_behind(rank) ? Condition::never_finished : Condition::never_entered);
        } else if (!is_waiting(rank)) {
          blame(rank, condition_of_stopped(rank));
        }
      }
    }
  }

  Blame blame_;
  std::vector<std::uint32_t> from_overdue_;
};

}  // namespace

Blame lay_blame(const Evidence& evidence) { return Judge(evidence).judge(); }

}  // namespace hccl_diag::collectives::hang
