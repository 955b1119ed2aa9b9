#include "analysis/hang/culprits.hpp"

#include <algorithm>

#include "analysis/hang/call_pattern.hpp"

namespace hccl_diag::collectives::hang {
namespace {

using Node = Digraph::Node;

/// Ranks that wait for one another in `ops` and for nobody else, or one rank that waits for nobody.
struct DeadEnd {
  std::vector<Rank> ranks;
  std::vector<const UnfinishedOp*> ops;
};

bool contains(const std::vector<Rank>& ranks, Rank rank) { return std::ranges::count(ranks, rank) != 0; }

class CauseSearch : Evidence {
 public:
  explicit CauseSearch(const Evidence& evidence) : Evidence(evidence), is_named_by_an_op_(states.size()) {
    for (const UnfinishedOp& op : waits.ops()) {
      for (const Rank rank : op.awaited) is_named_by_an_op_[rank] = is_named_by_an_op_[rank] || !op.is_guess;
    }
  }

  Causes run() && {
    for (const RankRecord& rank : job.ranks) blame_own_failure(rank.rank);
    std::vector<DeadEnd> ends = follow_waits();
    for (const DeadEnd& end : ends) {
      for (const Rank rank : end.ranks) {
        if (stopped_unprovoked(rank) && (states[rank].is_gone() || is_overdue(rank))) blame_stop(rank);
      }
    }
    // A rank with unfinished calls may be a victim of one that has none, so those are decided first.
    const auto rest =
        std::stable_partition(ends.begin(), ends.end(), [&](const DeadEnd& end) { return waits_for_nothing(end); });
    for (const DeadEnd& end : std::span(ends.begin(), rest)) decide_rank(end.ranks.front());
    const std::vector<bool> reaches_culprit = waits.possible().reversed().reached_from(culprit_ranks());
    const std::vector<bool> reaches_suspect = waits.possible().reversed().reached_from(causes_.suspects);
    for (const DeadEnd& end : std::span(rest, ends.end())) {
      if (reaches_culprit[end.ranks.front()]) continue;
      if (reaches_suspect[end.ranks.front()]) {
        suspect(end.ranks);
      } else {
        end.ops.empty() ? decide_rank(end.ranks.front()) : decide_group(end);
      }
    }
    blame_lone_failed_call();
    reconsider_ranks_without_proof();
    std::erase_if(causes_.suspects, [&](Rank rank) { return causes_.culprits.contains(rank); });
    make_set(causes_.suspects);
    return std::move(causes_);
  }

 private:
  bool is_stalled(Rank rank) const { return states[rank].quiet >= stall; }
  /// Whether some rank has waited for it, directly or not, for the stall time or until its call failed.
  bool is_overdue(Node node) const { return is_overdue_[node]; }
  bool is_hidden(Rank rank) const { return states[rank].is_hidden || stops[rank].outlived_data; }
  bool waits_for_nothing(const DeadEnd& end) const {
    return end.ops.empty() && !waits.possible().has_edges_from(end.ranks.front());
  }

  std::vector<Rank> culprit_ranks() const {
    std::vector<Rank> ranks;
    for (const auto& [rank, condition] : causes_.culprits) ranks.push_back(rank);
    return ranks;
  }

  void blame(Rank rank, Condition condition) { causes_.culprits.try_emplace(rank, condition); }
  void suspect(const std::vector<Rank>& ranks) {
    causes_.suspects.insert(causes_.suspects.end(), ranks.begin(), ranks.end());
  }

  void blame_stop(Rank rank) {
    // A launcher that kills the survivors also kills a rank that had been frozen all along.
    const bool has_died = states[rank].is_gone() && !(is_over && stops[rank].outlived_by >= stall);
    blame(rank, states[rank].record->life.exit ? Condition::exited
                : has_died                     ? Condition::died
                                               : Condition::died_or_frozen);
  }

  /// A rank that had stood still for long, or that got an error, may have stopped because of another.
  bool stopped_unprovoked(Rank rank) const {
    const RankState& state = states[rank];
    return stops[rank].is_first && !is_stalled(rank) && state.failed_at == 0 && !state.record->card_fault &&
           (state.is_gone() || !is_hidden(rank));
  }

  /// Blames a rank for a failure that is evidence by itself, even if nobody waits for the rank.
  void blame_own_failure(Rank rank) {
    const RankState& state = states[rank];
    if (state.has_failed_card) blame(rank, Condition::card_failed);
    if (state.is_frozen() && !state.has_finished) blame(rank, Condition::frozen);
    const bool was_waiting = !state.waits_in.empty() && state.quiet >= unusual;
    if (state.is_gone() && stopped_unprovoked(rank) && !was_waiting) blame_stop(rank);
  }

  /// A rank that polls for a collective waits as surely as one that blocks. One may post a receive long in advance.
  bool is_waiting(Rank rank) const {
    const RankState& state = states[rank];
    if (is_hidden(rank) || causes_.culprits.contains(rank)) return false;
    if (state.has_finished) return !state.waits_in.empty() && is_over;
    if (state.not_reached && !waits.left_behind_in(rank)) return false;
    const auto is_collective = [](const RankCall& call) { return !call.op.is_point_to_point(); };
    if (state.failed_at != 0 && state.is_gone()) return true;
    return (!state.waits_in.empty() || std::ranges::any_of(state.pending, is_collective)) && state.quiet >= unusual;
  }

  std::vector<DeadEnd> follow_waits() {
    std::vector<Node> overdue;
    std::vector<Node> failed;
    std::vector<Node> looking_further;
    for (const RankRecord& record : job.ranks) {
      if (!is_waiting(record.rank)) continue;
      waiting_.push_back(record.rank);
      if (is_stalled(record.rank)) overdue.push_back(record.rank);
      if (states[record.rank].failed_at != 0) failed.push_back(record.rank);
      if (states[record.rank].has_queue) looking_further.push_back(record.rank);
    }
    is_overdue_ = waits.possible().reached_from(overdue);
    is_awaited_in_failure_ = waits.certain().reached_from(failed);
    const bool all_poll = std::ranges::all_of(waiting_, [&](Rank rank) { return states[rank].waits_in.empty(); });

    std::vector<DeadEnd> ends;
    std::vector<bool> is_taken(states.size());
    for (const std::vector<Node>& nodes : (all_poll ? waits.possible() : waits.certain()).dead_ends_from(waiting_)) {
      DeadEnd end;
      for (const Node node : nodes)
        waits.is_rank(node) ? end.ranks.push_back(node) : end.ops.push_back(&waits.op(node));
      if (end.ranks.empty()) causes_.is_stuck |= is_overdue(nodes.front());
      if (end.ranks.empty() || (all_poll && !end.ops.empty())) continue;
      if (!end.ops.empty()) looking_further.push_back(end.ranks.front());
      is_taken[end.ranks.front()] = true;
      ends.push_back(std::move(end));
    }
    // A second rank that stopped may hold up only ops that are queued behind those that wait for the first.
    const std::vector<bool> is_needed = waits.possible().reached_from(looking_further);
    for (Rank rank = 0; rank < states.size(); ++rank) {
      if (is_needed[rank] && !is_taken[rank] && states[rank].is_idle() && is_stalled(rank)) ends.push_back({{rank}});
    }
    dead_ends_ = ends.size();
    return ends;
  }

  /// Whether the rank ended after a culprit. It may then only have answered the launcher's signal with an orderly exit.
  bool outlived_a_culprit(Rank rank) const {
    return std::ranges::any_of(causes_.culprits, [&](const auto& culprit) {
      return stops[culprit.first].is_first && stops[culprit.first].outlived_by > stops[rank].outlived_by;
    });
  }

  /// Others wait for the rank, and it is not seen to wait for anybody.
  void decide_rank(Rank rank) {
    const RankState& state = states[rank];
    suspect({rank});
    if (state.record == nullptr) causes_.is_stuck |= is_overdue(rank) || is_awaited_in_failure_[rank];
    if (state.record == nullptr || (is_hidden(rank) && !state.is_gone())) return;

    const bool is_only_candidate = is_named_by_an_op_[rank] || dead_ends_ == 1;
    const bool has_exited = state.record->life.exit.has_value();
    const bool is_late = is_overdue(rank) && is_stalled(rank);
    const bool made_others_fail = is_awaited_in_failure_[rank] && !is_late;
    if (state.is_gone() && (state.has_finished || (made_others_fail && has_exited))) {
      if (is_only_candidate && !outlived_a_culprit(rank)) blame(rank, Condition::exited);
      return;
    }
    if (is_late && state.is_gone() && stops[rank].is_first) return blame_stop(rank);
    if (is_late || (made_others_fail && stops[rank].saw_failure && state.quiet >= unusual)) {
      causes_.is_stuck |= !state.blind_spots.contains(BlindSpot::graph);
      if (waits.left_behind_in(rank)) blame(rank, Condition::never_finished);
      if (!is_only_candidate || !state.blind_spots.empty() || is_hidden(rank)) return;
      blame(rank, state.not_reached ? Condition::never_finished : Condition::never_entered);
    } else if (made_others_fail ? state.is_gone() && dead_ends_ == 1 && !stops[rank].saw_failure : fell_silent(rank)) {
      blame_stop(rank);
    }
  }

  /// The job is over, and the rank's signs of life had stopped while others went on waiting for it.
  bool fell_silent(Rank rank) const {
    return is_over && causes_.culprits.empty() && states[rank].quiet < unusual && stops[rank].outlived_by >= unusual &&
           dead_ends_ == 1;
  }

  void decide_group(const DeadEnd& end) {
    const bool is_cycle = !std::ranges::all_of(end.ops, &UnfinishedOp::all_entered);
    // A cycle of waits cannot go away, so it needs no stall time. A long op can.
    const auto stands_still = [&](Rank rank) {
      const bool was_waiting = is_over && is_cycle && std::ranges::binary_search(waiting_, rank);
      return !is_hidden(rank) && (was_waiting || (is_overdue(rank) && is_stalled(rank)));
    };
    if (!std::ranges::all_of(end.ranks, stands_still)) {
      for (const Rank rank : end.ranks) {
        if (fell_silent(rank) && !is_hidden(rank) && states[rank].failed_at == 0) blame_stop(rank);
      }
      return suspect(end.ranks);
    }
    causes_.is_stuck = true;
    if (is_cycle && !rests_on_guesses(end)) return decide_cycle(end);
    if (!is_cycle && end.ranks.size() == 1) return blame(end.ranks.front(), Condition::never_finished);
    if (is_cycle || end.ranks.size() < job.ranks.size()) suspect(end.ranks);
  }

  /// The data may leave open whom a message is for, or which of several collectives a card is at.
  bool rests_on_guesses(const DeadEnd& end) const {
    const auto has_unknown_order = [&](Rank rank) {
      const RankState& state = states[rank];
      const auto is_collective = [](const RankCall& call) { return !call.op.is_point_to_point(); };
      return state.has_queue && !state.has_streams && state.waits_in.size() > 1 &&
             std::ranges::any_of(state.waits_in, is_collective);
    };
    return std::ranges::any_of(end.ops, &UnfinishedOp::is_guess) || std::ranges::any_of(end.ranks, has_unknown_order);
  }

  std::vector<Rank> off_pattern(const std::vector<Rank>& ranks) const {
    std::vector<RankCall> calls;
    for (const Rank rank : ranks) {
      const RankState& state = states[rank];
      const RankCall& call = state.has_streams ? state.current() : state.last;
      if (call.shape().kind != OpKind::comm_init) calls.push_back(call);
    }
    return ranks_off_pattern(calls);
  }

  /// The ranks of a cycle whose hosts owe it a call, and are not waiting for their cards or for anything else.
  std::vector<Rank> stuck_hosts(const DeadEnd& end) const {
    std::vector<Rank> ranks;
    for (const UnfinishedOp* op : end.ops) {
      std::ranges::copy_if(op->not_launched, std::back_inserter(ranks), [&](Rank rank) {
        const RankState& state = states[rank];
        return state.has_streams && !state.waits_for_card && state.blind_spots.empty() &&
               std::ranges::none_of(state.waits_in, &RankCall::is_waited_for);
      });
    }
    make_set(ranks);
    return ranks;
  }

  /// Chooses whom to blame for a cycle of waits. In order of preference, these are the ranks that broke their pattern
  /// of calls, a stuck host, the ranks that are not in the op that most are in, and all of them.
  void decide_cycle(const DeadEnd& end) {
    std::vector<Rank> odd = off_pattern(end.ranks);
    if (const std::vector<Rank> hosts = stuck_hosts(end); hosts.size() == 1 && (odd.empty() || odd == hosts)) {
      return blame(hosts.front(), Condition::never_entered);
    }
    causes_.cycles.push_back(end.ranks);
    // A stream that has not reached its op may wait for another stream, or may be stuck by itself.
    const auto has_streams = [&](Rank rank) { return states[rank].has_streams; };
    const auto is_in_doubt = [&](Rank rank) { return !states[rank].blind_spots.empty(); };
    const bool is_certain =
        std::ranges::none_of(end.ranks, is_in_doubt) &&
        (!odd.empty() || (std::ranges::none_of(end.ranks, has_streams) && job.missing_ranks.empty()));
    for (auto op = end.ops.begin(); odd.empty() && op != end.ops.end(); ++op) {
      std::ranges::set_difference(end.ranks, (*op)->waiting, std::back_inserter(odd));
      if (2 * odd.size() >= end.ranks.size()) odd.clear();
    }
    if (odd.empty()) odd = end.ranks;
    if (!is_certain) return suspect(odd);
    for (const Rank rank : odd) blame(rank, Condition::deadlocked);
  }

  /// A rank that ends over an error which no other rank shares, or can have caused, ended by its own fault.
  void blame_lone_failed_call() {
    const auto has_failed = [](const RankState& state) { return state.failed_at != 0; };
    if (!causes_.culprits.empty() || causes_.is_stuck || std::ranges::count_if(states, has_failed) != 1) return;
    const RankState& state = *std::ranges::find_if(states, has_failed);
    if (state.is_gone() && state.quiet < unusual && stops[state.record->rank].is_first) blame_stop(state.record->rank);
  }

  /// Whether a rank whose data is missing, or just stops, could be waiting unseen for some other cause.
  bool may_be_a_victim(Rank rank) const {
    const auto is_other_cause = [&](Rank other) {
      const auto culprit = causes_.culprits.find(other);
      if (culprit != causes_.culprits.end()) return culprit->second != Condition::died_or_frozen;
      const RankState& state = states[other];
      return state.record == nullptr || is_hidden(other) ||
             ((state.is_idle() || state.not_reached) && is_stalled(other));
    };
    std::vector<Rank> others;
    for (Rank other = 0; other < states.size(); ++other) {
      if (other != rank && is_other_cause(other)) others.push_back(other);
    }
    if (job.has.signs_of_life || job.missing_ranks.size() > 1) return !others.empty() || !off_pattern(waiting_).empty();

    // Only a living rank writes a dump, so the lack of one counts, unless a partner in a smaller group is held up too.
    const std::vector<bool> is_held_up = waits.certain().reversed().reached_from(others);
    return std::ranges::any_of(job.communicators, [&](const Communicator& comm) {
      return comm.size() < job.world_size && contains(comm.members, rank) &&
             std::ranges::any_of(comm.members,
                                 [&](Rank member) { return waits.is_rank(member) && is_held_up[member]; });
    });
  }

  void reconsider_ranks_without_proof() {
    std::vector<Rank> unproven = culprit_ranks();
    std::erase_if(unproven, [&](Rank rank) {
      return causes_.culprits[rank] != Condition::died_or_frozen || states[rank].is_gone();
    });
    if (!unproven.empty() && may_be_a_victim(unproven.front())) {
      for (const Rank rank : unproven) causes_.culprits.erase(rank);
      suspect(unproven);
      causes_.is_stuck = true;
    }
    if (job.missing_ranks.size() != 1 || !unproven.empty()) return;
    const Rank missing = job.missing_ranks.front();
    const bool is_awaited =
        contains(causes_.suspects, missing) && (is_overdue(missing) || is_awaited_in_failure_[missing]);
    if (is_awaited && !may_be_a_victim(missing)) blame(missing, Condition::no_data);
  }

  Causes causes_;
  std::vector<Rank> waiting_;  ///< The ranks that have waited for unusually long.
  std::vector<bool> is_named_by_an_op_;
  std::vector<bool> is_overdue_;
  std::vector<bool> is_awaited_in_failure_;
  std::size_t dead_ends_ = 0;
};

}  // namespace

Causes find_causes(const Evidence& evidence) { return CauseSearch(evidence).run(); }

}  // namespace hccl_diag::collectives::hang
