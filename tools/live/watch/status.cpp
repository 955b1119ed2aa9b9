#include "live/watch/status.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/hang/hang_output.hpp"
#include "analysis/hang/rank_state.hpp"
#include "io/output/human.hpp"
#include "live/follow/level_command.hpp"

namespace hccl_diag::collectives::watch {
namespace {

/// Longer than the time between heartbeats, which is how far the data of a busy rank may lag.
constexpr Time a_while = 3 * second;

/// `hang` names a frozen rank at once. Over weeks, a debugger or a slow disk stops a process now and then, and nobody
/// should be woken before the stall time has passed.
void excuse_short_freezes(Job& job, Time stall) {
  for (RankRecord& rank : job.ranks) {
    Life& life = rank.life;
    if (life.alive == true && life.checked > life.last_sign && life.checked - life.last_sign < stall) {
      life.last_sign = life.checked;
    }
  }
}

RankState state_of(const hang::RankState& state, Time silence) {
  if (state.has_finished) return RankState::finished;
  if (state.is_gone()) return RankState::dead;
  if (state.is_frozen() || silence >= Watcher::silent_after) return RankState::silent;
  if (state.is_hidden) return RankState::unseen;
  if (state.quiet < a_while) return RankState::running;
  return state.waits_in.empty() ? RankState::idle : RankState::waiting;
}

/// How long all unfinished ranks have been silent. The files of a job that died on other hosts just stop, and look
/// like those of a healthy one a moment ago.
Time common_silence(const live::Look& look, const std::vector<RankStatus>& ranks) {
  std::optional<Time> least;
  for (std::size_t at = 0; at < look.job.ranks.size(); ++at) {
    if (ranks[look.job.ranks[at].rank].state == RankState::finished) continue;
    least = std::min(least.value_or(end_of_time), look.silence[at]);
  }
  return least.value_or(0);
}

/// Without crash rings, `hang` cannot rule out that a rank which others wait for is dead. We see its heartbeat go on.
bool is_ordinary_wait(const Status& status, Time stall) {
  const auto is_well = [&](const RankStatus& rank) {
    const bool is_in_sight = rank.state > RankState::missing && rank.state != RankState::unseen;
    return is_in_sight && rank.quiet < stall;
  };
  return status.diagnosis.situation == hang::Situation::undecided && std::ranges::all_of(status.ranks, is_well);
}

}  // namespace

Status Watcher::judge(live::Look look) {
  if (last_ && last_->attempt != look.job.attempt) counts_.clear();
  excuse_short_freezes(look.job, stall_);
  Status status{.diagnosis = hang::diagnose(look.job, {.stall = stall_}), .ranks = describe_ranks(look)};
  if (is_ordinary_wait(status, stall_)) {
    status.diagnosis.verdict = hang::Verdict::healthy;
    status.diagnosis.situation = hang::Situation::running;
  }

  const Time silence = common_silence(look, status.ranks);
  if (look.job.ranks.empty()) {
    status.summary = "There is no capture yet.";
  } else if (status.diagnosis.verdict == hang::Verdict::healthy && silence >= silent_after) {
    status.diagnosis.verdict = hang::Verdict::unknown;
    status.diagnosis.situation = hang::Situation::unseen;
    status.summary = fmt::format("No rank has written a heartbeat for {}: the job is gone, or its files are cut off.",
                                 format_duration(static_cast<double>(silence)));
  } else {
    status.summary = hang::headline_of(status.diagnosis, look.job);
  }

  Gist gist{look.job.attempt, status.diagnosis.verdict, {}};
  for (const hang::Culprit& culprit : status.diagnosis.culprits) gist.culprits.push_back(culprit.rank);
  status.is_news = last_ != gist;
  last_ = std::move(gist);
  status.job = std::move(look.job);
  return status;
}

std::vector<RankStatus> Watcher::describe_ranks(const live::Look& look) {
  const std::vector<hang::RankState> states = hang::rank_states(ExecutionGraph(look.job));
  std::vector<RankStatus> ranks(states.size());
  for (Rank rank = 0; rank < ranks.size(); ++rank) ranks[rank].rank = rank;
  for (std::size_t at = 0; at < look.job.ranks.size(); ++at) {
    const RankRecord& record = look.job.ranks[at];
    const hang::RankState& state = states[record.rank];
    const RankCall& call = state.current();
    ranks[record.rank] = {.rank = record.rank,
                          .state = state_of(state, look.silence[at]),
                          .host = record.host,
                          .level = live::level_of(record),
                          .call = call ? std::optional(hang::CallName::of(call, look.job)) : std::nullopt,
                          .quiet = state.has_finished || state.is_hidden ? 0 : state.quiet,
                          .calls = count_calls(record)};
  }
  return ranks;
}

// Destroyed communicators drop out of sight, and the total must not fall with them.
std::uint64_t Watcher::count_calls(const RankRecord& rank) {
  std::uint64_t in_sight = 0;
  for (const Membership& member : rank.memberships) {
    in_sight += member.progress.collectives + member.progress.point_to_point;
  }
  CallCount& count = counts_[rank.rank];
  count = {in_sight, count.total + in_sight - std::min(in_sight, count.in_sight)};
  return count.total;
}

}  // namespace hccl_diag::collectives::watch
