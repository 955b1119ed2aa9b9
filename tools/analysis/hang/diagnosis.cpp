#include "analysis/hang/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "analysis/hang/blame.hpp"
#include "analysis/hang/mismatches.hpp"

namespace hccl_diag::collectives::hang {
namespace {

constexpr Time least_unusual = 250 * millisecond;
constexpr Time least_stall = 3 * second;
constexpr Time longest_stall = 120 * second;
/// Several heartbeats, and a usual difference between two hosts' clocks.
constexpr Time out_of_date_after = 20 * second;

Patience patience_for(const Job& job, const Options& options) {
  const Time twice_longest = 2 * std::min(longest_recent_pause(job), longest_stall);
  const Time stall = options.stall.value_or(std::clamp(twice_longest, least_stall, longest_stall));
  return {.unusual = std::min(std::max(twice_longest, least_unusual), stall), .stall = stall};
}

/// Hosts' clocks differ, so a restart can seem to begin before the attempt that it follows has ended.
bool was_restarted(const Job& job) {
  if (job.next_attempt() == nullptr || job.window.end != end_of_time) return false;
  const Time end = job.attempts[job.attempt - 1].period.end;
  const Period& next = job.next_attempt()->period;
  return next.begin >= end || next.end > end + least_stall;
}

bool has_ended(const Job& job, std::span<const Standing> standings) {
  if (std::ranges::any_of(standings, &Standing::is_alive)) return false;
  return was_restarted(job) ||
         std::ranges::all_of(job.ranks, [&](const RankRecord& rank) { return standings[rank.rank].is_gone(); });
}

std::optional<Time> if_known(Time quiet) { return quiet == end_of_time ? std::nullopt : std::optional(quiet); }

class Diagnostician {
 public:
  Diagnostician(const Job& job, const Options& options)
      : job_(job),
        now_(options.now),
        roster_(job),
        standings_(standings_of(roster_)),
        graph_(roster_, standings_),
        stops_(job, standings_),
        evidence_{job, standings_, graph_, stops_, patience_for(job, options), has_ended(job, standings_)},
        blame_(lay_blame(evidence_)) {}

  Diagnosis diagnose() && {
    Diagnosis diagnosis{.stall = evidence_.patience.stall, .is_over = evidence_.is_over};
    add_overview(diagnosis);
    diagnosis.mismatches = find_collective_mismatches(roster_);
    const bool stands_still = blame_.is_stuck || situation_without_culprit() == Situation::past_the_host;
    if (diagnosis.mismatches.empty() && stands_still && !blame_.has_first_cause) {
      diagnosis.mismatches = find_message_mismatches(roster_);
    }

    if (blame_mismatches(diagnosis.mismatches)) {
      diagnosis.verdict = Verdict::mismatch;
      diagnosis.situation = Situation::blocked;
    } else if (blame_.is_stuck || !blame_.culprits.empty()) {
      diagnosis.verdict = Verdict::hang;
      diagnosis.situation = Situation::blocked;
    } else {
      diagnosis.situation = situation_without_culprit();
      if (is_sound(diagnosis.situation) && is_out_of_date()) diagnosis.situation = Situation::out_of_date;
      diagnosis.verdict = is_sound(diagnosis.situation) ? Verdict::healthy : Verdict::unknown;
    }
    if (diagnosis.is_finding() || diagnosis.situation == Situation::undecided ||
        diagnosis.situation == Situation::cut_off) {
      add_evidence(diagnosis);
    }
    return diagnosis;
  }

 private:
  template <class Predicate>
  bool any_rank(Predicate predicate) const {
    return std::ranges::any_of(job_.ranks,
                               [&](const RankRecord& rank) { return std::invoke(predicate, standings_[rank.rank]); });
  }

  /// A mismatch explains whatever follows it, unless the job got past it and then met another cause.
  bool blame_mismatches(const std::vector<Mismatch>& mismatches) {
    if (mismatches.empty() || (blame_.has_first_cause && std::ranges::all_of(mismatches, &Mismatch::survived)))
      return false;
    blame_.culprits.clear();
    blame_.suspects.clear();
    for (const Mismatch& mismatch : mismatches) {
      for (const Rank rank : mismatch.odd) blame_.culprits.emplace(rank, Condition::mismatched);
    }
    return true;
  }

  Situation situation_without_culprit() const {
    if (!any_rank([](const Standing& one) { return !one.has_finished; })) return Situation::finished;
    if (job_.format == Format::flight_recorder) return blame_.waiters.empty() ? Situation::idle : Situation::undecided;
    if (any_rank(&Standing::is_hidden) || !any_rank([](const Standing& one) { return !!one.last; }))
      return Situation::unseen;
    if (evidence_.is_over && !any_rank([&](const Standing& one) { return one.quiet >= evidence_.patience.stall; })) {
      return Situation::cut_off;
    }
    const auto is_active = [&](const Standing& one) {
      return !one.has_finished && one.quiet < evidence_.patience.stall;
    };
    if (!any_rank(is_active)) {
      if (any_rank(&Standing::replays_graph)) return Situation::graph_replay;
      if (!blame_.suspects.empty()) return Situation::undecided;
      if (job_.timing != Timing::completion) return Situation::past_the_host;
      return evidence_.is_over ? Situation::cut_off : Situation::idle;
    }
    if (evidence_.is_over) return Situation::cut_off;
    const bool may_be_dead =
        std::ranges::any_of(blame_.suspects, [&](Rank rank) { return !standings_[rank].is_alive(); });
    const bool one_fell_silent = any_rank([&](const Standing& one) { return one.is_gone() && !one.has_finished; });
    return may_be_dead || one_fell_silent ? Situation::undecided : Situation::running;
  }

  /// The segments of a job that was killed just stop, and look like those of a running job a moment ago.
  bool is_out_of_date() const {
    if (!now_ || job_.format != Format::capture || job_.window.end != end_of_time) return false;
    const auto is_current = [&](const Standing& one) {
      return one.is_alive() || (!one.has_finished && one.seen + out_of_date_after >= *now_);
    };
    return any_rank([](const Standing& one) { return !one.has_finished; }) && !any_rank(is_current);
  }

  /// Those that the calls in progress lead to, however short the waits.
  std::vector<Rank> ranks_awaited_last() const {
    std::vector<Digraph::Node> waiting;
    for (const RankRecord& rank : job_.ranks) {
      if (!standings_[rank.rank].held_by.empty()) waiting.push_back(rank.rank);
    }
    std::vector<Rank> awaited;
    for (const std::vector<Digraph::Node>& end : graph_.certain().dead_ends_from(waiting)) {
      if (end.size() == 1 && graph_.is_rank(end.front())) awaited.push_back(end.front());
    }
    make_set(awaited);
    return awaited;
  }

  /// No data is never health.
  bool is_sound(Situation situation) const {
    return (situation == Situation::finished || situation == Situation::running || situation == Situation::idle) &&
           job_.ranks.size() == job_.world_size;
  }

  void add_overview(Diagnosis& diagnosis) const {
    Time quiet = end_of_time;
    for (const RankRecord& rank : job_.ranks) {
      const Standing& standing = standings_[rank.rank];
      quiet = std::min(quiet, standing.quiet);
      if (standing.last && !diagnosis.last_call) diagnosis.last_call = roster_.name_of(standing.last);
      if (stops_.stopped_first(rank.rank) && (standing.is_gone() || evidence_.is_over)) {
        diagnosis.first_to_stop.push_back(rank.rank);
      }
    }
    diagnosis.quiet = if_known(quiet);
    if (!diagnosis.first_to_stop.empty()) return;
    for (const auto& [rank, condition] : blame_.culprits) {
      if (condition == Condition::exited || condition == Condition::died) diagnosis.first_to_stop.push_back(rank);
    }
  }

  void add_evidence(Diagnosis& diagnosis) const {
    diagnosis.suspects = blame_.suspects;
    if (diagnosis.situation == Situation::cut_off && blame_.suspects.empty()) diagnosis.suspects = ranks_awaited_last();
    diagnosis.cycles = blame_.cycles;
    std::vector<Digraph::Node> causes = diagnosis.suspects;
    for (const auto& [rank, condition] : blame_.culprits) causes.push_back(rank);
    add_held_ops(diagnosis, causes);

    std::map<Rank, const HeldOp*> awaited_in;
    for (const HeldOp& op : diagnosis.held_ops) {
      for (const Rank rank : op.awaited) awaited_in.emplace(rank, &op);
      if (diagnosis.is_finding())
        diagnosis.victims.insert(diagnosis.victims.end(), op.waiting.begin(), op.waiting.end());
    }
    std::erase_if(diagnosis.victims, [&](Rank rank) { return blame_.culprits.contains(rank); });
    make_set(diagnosis.victims);
    for (const auto& [rank, condition] : blame_.culprits) {
      Culprit& culprit = diagnosis.culprits.emplace_back(describe_culprit(rank, condition));
      if (awaited_in.contains(rank)) culprit.awaited_in = awaited_in[rank]->call;
    }
  }

  void add_held_ops(Diagnosis& diagnosis, std::span<const Digraph::Node> causes) const {
    const std::vector<std::uint32_t> distances = graph_.certain().reversed().distances_from(causes);
    std::vector<Digraph::Node> nodes;
    for (auto node = static_cast<Digraph::Node>(standings_.size()); node < distances.size(); ++node) {
      if (!graph_.blocker(node).waiting.empty()) nodes.push_back(node);
    }
    std::ranges::stable_sort(nodes, {}, [&](Digraph::Node node) {
      const Blocker& blocker = graph_.blocker(node);
      return std::pair(distances[node], blocker.awaited.size());
    });
    for (const Digraph::Node node : nodes) {
      const Blocker& blocker = graph_.blocker(node);
      Time longest = 0;
      for (const Rank rank : blocker.waiting) longest = std::max(longest, standings_[rank].quiet);
      diagnosis.held_ops.push_back(
          {roster_.name_of(blocker.call), blocker.waiting, blocker.awaited, blocker.all_entered, if_known(longest)});
    }
  }

  Culprit describe_culprit(Rank rank, Condition condition) const {
    const Standing& standing = standings_[rank];
    Culprit culprit{.rank = rank, .condition = condition};
    if (standing.record == nullptr) return culprit;
    culprit.host = standing.record->host;
    culprit.pid = standing.record->pid;
    if (standing.record->life.exit) culprit.exit_status = standing.record->life.exit->status;
    const RankCall& last = graph_.is_behind(rank)     ? graph_.call_behind(rank)
                           : standing.held_by.empty() ? standing.last
                                                      : standing.held_by.front();
    if (last) culprit.last_call = roster_.name_of(last);
    culprit.quiet = if_known(standing.quiet);
    return culprit;
  }

  const Job& job_;
  std::optional<Time> now_;
  Roster roster_;
  std::vector<Standing> standings_;
  WaitGraph graph_;
  Stops stops_;
  Evidence evidence_;
  Blame blame_;
};

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names = {"healthy", "unknown", "hang", "mismatch"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Condition condition) {
  constexpr std::array names = {"exited",         "died",       "frozen",     "died_or_frozen", "never_entered",
                                "never_finished", "deadlocked", "mismatched", "no_data"};
  return names.at(static_cast<std::size_t>(condition));
}

Diagnosis diagnose(const Job& job, const Options& options) {
  const auto outlasts_window = [&](const RankRecord& rank) { return rank.life.last_sign > job.window.end; };
  if (job.ranks.empty() || job.format == Format::ascend_profile || std::ranges::any_of(job.ranks, outlasts_window))
    return {};
  return Diagnostician(job, options).diagnose();
}

}  // namespace hccl_diag::collectives::hang
