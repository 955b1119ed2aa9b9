#include "analysis/hang/diagnosis.hpp"
#include "analysis/hang/reports/reported_verdict.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "analysis/hang/culprits.hpp"
#include "analysis/hang/mismatches.hpp"

namespace hccl_diag::collectives::hang {
namespace {

constexpr Time least_unusual = 250 * millisecond;
constexpr Time least_stall = 3 * second;
constexpr Time longest_stall = 120 * second;
/// Data that is older than this may be of a job that has ended. It allows for several heartbeats and for a usual
/// difference between two hosts' clocks.
constexpr Time out_of_date_after = 20 * second;

/// Hosts' clocks differ, so a restart can seem to begin before the attempt that it follows has ended.
bool was_restarted(const Job& job) {
  if (job.next_attempt() == nullptr || job.window.end != end_of_time) return false;
  const Time end = job.attempts[job.attempt - 1].period.end;
  const Period& next = job.next_attempt()->period;
  return next.begin >= end || next.end > end + least_stall;
}

template <class Predicate>
bool any_rank(const Evidence& evidence, Predicate predicate) {
  return std::ranges::any_of(evidence.states, [&](const RankState& state) {
    return state.record != nullptr && std::invoke(predicate, state);
  });
}

std::optional<Time> if_known(Time quiet) { return quiet == end_of_time ? std::nullopt : std::optional(quiet); }

Situation situation_without_culprit(const Evidence& evidence, const Causes& causes) {
  const auto any = [&](auto predicate) { return any_rank(evidence, predicate); };
  const auto any_has = [&](BlindSpot spot) {
    return any([&](const RankState& state) { return state.blind_spots.contains(spot); });
  };
  const Job& job = evidence.job;
  if (!any([](const RankState& state) { return !state.has_finished; })) return Situation::finished;
  if (any(&RankState::is_hidden) || std::ranges::any_of(evidence.stops, &Stop::outlived_data)) return Situation::unseen;
  if (!job.has.signs_of_life) {
    if (!any([](const RankState& state) { return !state.record->memberships.empty(); })) return Situation::unseen;
    if (any([](const RankState& state) { return !state.is_idle(); })) return Situation::undecided;
    return job.has.messages ? Situation::nothing_open : Situation::unseen;
  }
  if (!any([](const RankState& state) { return !!state.last; })) return Situation::unseen;
  const auto is_stalled = [&](const RankState& state) { return state.quiet >= evidence.stall; };
  if (evidence.is_over && !any(is_stalled)) return Situation::cut_off;
  if (!any([&](const RankState& state) { return !state.has_finished && !is_stalled(state); })) {
    if (any_has(BlindSpot::graph)) return Situation::graph_replay;
    if (!causes.suspects.empty()) return Situation::undecided;
    if (any_has(BlindSpot::launch_only)) return Situation::launched_all;
    return evidence.is_over ? Situation::cut_off : Situation::idle;
  }
  if (evidence.is_over) return Situation::cut_off;
  const bool may_be_dead =
      std::ranges::any_of(causes.suspects, [&](Rank rank) { return !evidence.states[rank].is_alive(); });
  const bool has_trouble =
      any([](const RankState& state) { return !state.has_finished && (state.is_gone() || state.record->card_fault); });
  return may_be_dead || has_trouble ? Situation::undecided : Situation::running;
}

/// The segments of a job that was killed just stop, and look like those of a running job a moment ago.
bool is_out_of_date(const Evidence& evidence, std::optional<Time> now) {
  return now && evidence.job.window.end == end_of_time && !any_rank(evidence, [&](const RankState& state) {
           return state.is_alive() || (!state.has_finished && state.last_seen + out_of_date_after >= *now);
         });
}

std::vector<Mismatch> find_mismatches(const ExecutionGraph& graph, const Evidence& evidence, const Causes& causes) {
  std::vector<Mismatch> mismatches = find_collective_mismatches(graph);
  const auto all_culprits = [&](auto predicate) { return std::ranges::all_of(causes.culprits, predicate); };
  if (!mismatches.empty()) return mismatches;
  if (!causes.culprits.empty() && all_culprits([&](auto& one) { return evidence.states[one.first].has_finished; })) {
    return find_extra_collectives(evidence.job, evidence.states, evidence.waits);
  }
  const bool stands_still = causes.is_stuck || situation_without_culprit(evidence, causes) == Situation::launched_all;
  if (!stands_still || !all_culprits([](auto& one) { return one.second == Condition::deadlocked; })) return {};
  return find_message_mismatches(graph);
}

/// A mismatch explains whatever follows it, unless the job got past it and then met another cause.
bool blame_mismatches(const std::vector<Mismatch>& mismatches, const Job& job, Causes& causes) {
  const bool has_other_cause =
      std::ranges::any_of(causes.culprits, [](auto& culprit) { return culprit.second != Condition::deadlocked; });
  if (mismatches.empty() || (has_other_cause && std::ranges::all_of(mismatches, &Mismatch::survived))) return false;
  causes.culprits.clear();
  causes.suspects.clear();
  const bool some_are_decided = std::ranges::any_of(mismatches, [](const Mismatch& one) { return !one.odd.empty(); });
  for (const Mismatch& mismatch : mismatches) {
    for (const Rank rank : mismatch.odd) causes.culprits.emplace(rank, Condition::mismatched);
    for (const Mismatch::Side& side : mismatch.sides) {
      // Where nothing tells the sides apart all are named, unless more data could have told.
      for (const Rank rank : mismatch.odd.empty() ? side.ranks : std::vector<Rank>()) {
        const bool is_in_doubt =
            some_are_decided || !job.missing_ranks.empty() || std::ranges::any_of(job.ranks, &RankRecord::damaged);
        is_in_doubt ? causes.suspects.push_back(rank) : void(causes.culprits.emplace(rank, Condition::mismatched));
      }
    }
  }
  std::erase_if(causes.suspects, [&](Rank rank) { return causes.culprits.contains(rank); });
  make_set(causes.suspects);
  return true;
}

/// Returns the ranks that the calls in progress wait for, however short the waits are.
std::vector<Rank> ranks_awaited_last(const Evidence& evidence) {
  std::vector<Rank> waiting;
  for (const UnfinishedOp& op : evidence.waits.ops())
    waiting.insert(waiting.end(), op.waiting.begin(), op.waiting.end());
  std::vector<Rank> awaited;
  for (const std::vector<Digraph::Node>& end : evidence.waits.certain().dead_ends_from(waiting)) {
    if (end.size() == 1 && evidence.waits.is_rank(end.front())) awaited.push_back(end.front());
  }
  return awaited;
}

/// A rank may wait for a collective without a call that we see, as DDP's reducer does. These are the ops in which ranks
/// have stood still in that way, each rank in its oldest.
std::vector<BlockedOp> ops_awaited_unseen(const Evidence& evidence, std::span<const Rank> causes) {
  const std::set<Rank> named(causes.begin(), causes.end());
  std::map<std::pair<CommIndex, OpId>, BlockedOp> by_op;
  for (const RankRecord& rank : evidence.job.ranks) {
    const RankState& state = evidence.states[rank.rank];
    const auto call =
        std::ranges::find_if(state.pending, [](const RankCall& one) { return !one.op.is_point_to_point(); });
    if (call == state.pending.end() || state.quiet < evidence.unusual || named.contains(rank.rank)) continue;
    BlockedOp& op = by_op[{call->membership->comm, call->op}];
    op.waiting.push_back(rank.rank);
    op.longest_wait = std::max(op.longest_wait, if_known(state.quiet));
  }
  std::vector<BlockedOp> ops;
  for (const UnfinishedOp& unfinished : evidence.waits.ops()) {
    const auto found = by_op.find({unfinished.call.membership->comm, unfinished.call.op});
    if (found == by_op.end() || unfinished.not_launched.empty()) continue;
    BlockedOp& op = ops.emplace_back(std::move(found->second));
    op.call = CallName::of(unfinished.call, evidence.job);
    op.awaited = unfinished.not_launched;
    make_set(op.awaited);
  }
  return ops;
}

std::vector<BlockedOp> blocked_ops(const Evidence& evidence, std::span<const Rank> causes) {
  const WaitGraph& waits = evidence.waits;
  const std::vector<std::uint32_t> distances = waits.certain().reversed().distances_from(causes);
  std::vector<Digraph::Node> nodes;
  for (auto node = static_cast<Digraph::Node>(evidence.states.size()); node < distances.size(); ++node) {
    if (!waits.op(node).waiting.empty()) nodes.push_back(node);
  }
  std::ranges::stable_sort(nodes, {},
                           [&](auto node) { return std::pair(distances[node], waits.op(node).awaited.size()); });
  std::vector<BlockedOp> ops;
  for (const Digraph::Node node : nodes) {
    const UnfinishedOp& op = waits.op(node);
    Time longest = 0;
    for (const Rank rank : op.waiting) longest = std::max(longest, evidence.states[rank].quiet);
    ops.push_back({CallName::of(op.call, evidence.job), op.waiting, op.awaited, op.all_entered, if_known(longest)});
  }
  return ops;
}

std::optional<Where> where_is_the_fault(Condition condition, const RankState& state) {
  if (condition == Condition::card_failed) return Where::card;
  if (condition == Condition::never_finished) return state.has_queue ? std::optional(Where::card) : std::nullopt;
  if (condition != Condition::never_entered) return Where::host;
  if (state.waits_for_card) return Where::card;
  const bool has_used_card = state.has_queue && state.last && state.last.shape().kind != OpKind::comm_init;
  return state.has_streams || (!has_used_card && state.quiet != end_of_time) ? std::optional(Where::host)
                                                                             : std::nullopt;
}

Culprit describe_culprit(const Evidence& evidence, Rank rank, Condition condition) {
  const RankState& state = evidence.states[rank];
  Culprit culprit{.rank = rank, .condition = condition};
  if (state.record == nullptr) return culprit;
  culprit.where = where_is_the_fault(condition, state);
  culprit.host = state.record->host;
  culprit.pid = state.record->pid;
  culprit.stack = state.record->last_stack;
  if (state.record->life.exit) culprit.exit_status = state.record->life.exit->status;
  if (state.record->card_fault) culprit.card_error = state.record->card_fault->code;
  const RankCall behind = evidence.waits.left_behind_in(rank);
  const RankCall& call = behind ? behind : condition == Condition::never_entered ? state.last : state.current();
  if (call) culprit.last_call = CallName::of(call, evidence.job);
  culprit.quiet = if_known(state.quiet);
  return culprit;
}

void add_causes(Diagnosis& diagnosis, const Evidence& evidence, const Causes& causes) {
  diagnosis.suspects = diagnosis.situation == Situation::cut_off ? ranks_awaited_last(evidence) : causes.suspects;
  diagnosis.cycles = causes.cycles;
  std::vector<Rank> named = diagnosis.suspects;
  for (const auto& [rank, condition] : causes.culprits) named.push_back(rank);
  diagnosis.blocked_ops = blocked_ops(evidence, named);
  if (diagnosis.blocked_ops.empty() && diagnosis.is_finding())
    diagnosis.blocked_ops = ops_awaited_unseen(evidence, named);

  std::map<Rank, const BlockedOp*> awaited_in;
  for (const BlockedOp& op : diagnosis.blocked_ops) {
    for (const Rank rank : op.awaited) awaited_in.emplace(rank, &op);
    if (diagnosis.is_finding()) diagnosis.victims.insert(diagnosis.victims.end(), op.waiting.begin(), op.waiting.end());
  }
  std::erase_if(diagnosis.victims, [&](Rank rank) { return causes.culprits.contains(rank); });
  make_set(diagnosis.victims);
  const bool has_first_to_stop = !diagnosis.first_to_stop.empty();
  for (const auto& [rank, condition] : causes.culprits) {
    Culprit& culprit = diagnosis.culprits.emplace_back(describe_culprit(evidence, rank, condition));
    if (awaited_in.contains(rank)) culprit.awaited_in = awaited_in[rank]->call;
    if (!has_first_to_stop && (condition == Condition::exited || condition == Condition::died)) {
      diagnosis.first_to_stop.push_back(rank);
    }
  }
}

Diagnosis overview_of(const Evidence& evidence) {
  Diagnosis diagnosis{.stall = evidence.stall, .is_over = evidence.is_over};
  Time quiet = end_of_time;
  for (const RankRecord& rank : evidence.job.ranks) {
    const RankState& state = evidence.states[rank.rank];
    quiet = std::min(quiet, state.quiet);
    if (state.last && !diagnosis.last_call) diagnosis.last_call = CallName::of(state.last, evidence.job);
    if (evidence.stops[rank.rank].is_first && (state.is_gone() || evidence.is_over)) {
      diagnosis.first_to_stop.push_back(rank.rank);
    }
    for (const BlindSpot spot : state.blind_spots) diagnosis.blind_spots[spot].push_back(rank.rank);
  }
  diagnosis.quiet = if_known(quiet);
  return diagnosis;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names = {"healthy", "unknown", "hang", "mismatch"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Condition condition) {
  constexpr std::array names = {"exited",         "died",        "frozen",     "died_or_frozen", "never_entered",
                                "never_finished", "deadlocked",  "mismatched", "no_data",        "card_failed",
                                "failed",         "link_failed", "late"};
  return names.at(static_cast<std::size_t>(condition));
}

std::string_view name_of(Where where) { return where == Where::card ? "card" : "host"; }

CallName CallName::of(const RankCall& call, const Job& job) {
  const Communicator& comm = job.communicator(*call.membership);
  const Shape& shape = call.shape();
  return {comm.name,        shape.kind,           call.call->number, comm.global_rank(shape.peer),
          call.call->state, call.call->is_queued, shape.bytes};
}

void make_set(std::vector<Rank>& ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
}

namespace {

Diagnosis diagnose_calls(const Job& job, const Options& options) {
  const auto outlasts_window = [&](const RankRecord& rank) { return rank.life.last_sign > job.window.end; };
  if (job.ranks.empty() || !job.has.unfinished_calls || std::ranges::any_of(job.ranks, outlasts_window)) return {};
  const ExecutionGraph graph(job);
  const std::vector<RankState> states = rank_states(graph);
  const std::vector<Stop> stops = stop_order(graph, states);
  const WaitGraph waits(graph, states);

  const Time twice_longest = 2 * std::min(longest_recent_pause(job), longest_stall);
  Evidence evidence{job, states, stops, waits};
  evidence.stall = options.stall.value_or(std::clamp(twice_longest, least_stall, longest_stall));
  evidence.unusual = std::min(std::max(twice_longest, least_unusual), evidence.stall);
  evidence.is_over = !any_rank(evidence, &RankState::is_alive) &&
                     (was_restarted(job) || !any_rank(evidence, std::not_fn(&RankState::is_gone)));

  Causes causes = find_causes(evidence);
  Diagnosis diagnosis = overview_of(evidence);
  diagnosis.mismatches = find_mismatches(graph, evidence, causes);
  const bool is_mismatch = blame_mismatches(diagnosis.mismatches, job, causes);
  if (is_mismatch || causes.is_stuck || !causes.culprits.empty()) {
    diagnosis.verdict = is_mismatch ? Verdict::mismatch : Verdict::hang;
    diagnosis.situation = Situation::blocked;
  } else {
    using enum Situation;
    Situation& situation = diagnosis.situation = situation_without_culprit(evidence, causes);
    if (situation == running && is_out_of_date(evidence, options.now)) situation = out_of_date;
    const bool is_sound = situation == finished || situation == running || situation == nothing_open;
    if (is_sound && job.ranks.size() == job.world_size) diagnosis.verdict = Verdict::healthy;
    if (situation == nothing_open) diagnosis.suspects = job.missing_ranks;
    if (situation != undecided && situation != cut_off && situation != unseen) return diagnosis;
  }
  add_causes(diagnosis, evidence, causes);
  return diagnosis;
}

}  // namespace

Diagnosis diagnose(const Job& job, const Options& options) {
  Diagnosis diagnosis = diagnose_calls(job, options);
  add_reports(diagnosis, job);
  return diagnosis;
}

}  // namespace hccl_diag::collectives::hang
