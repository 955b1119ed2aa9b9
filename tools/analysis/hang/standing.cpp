#include "analysis/hang/standing.hpp"

#include <algorithm>
#include <span>

#include "analysis/hang/launch_queues.hpp"
#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// A running process renews its crash ring four times in this.
constexpr Time frozen_after = 2 * second;
/// More of one rank's unfinished calls than this tell nothing new.
constexpr std::size_t most_pending = 64;
constexpr std::size_t recent_calls = 256;

Time begin_of(const RankCall& call) { return call.call->begin; }

/// A call that ends in a timeout has made no progress. 0 if there is no such end.
Time successful_end_of(const Call& call) { return call.state == CallState::failed ? 0 : call.end; }

bool ever_waits(const RankRecord& rank) {
  return std::ranges::any_of(rank.shapes, &Shape::blocking) ||
         std::ranges::any_of(rank.memberships, [](const Membership& member) { return !member.waits.empty(); });
}

/// Sorts out the rank's calls, and returns when it last began, ended or started to wait for one.
Time gather_calls(Standing& standing) {
  const RankRecord& rank = *standing.record;
  Time activity = rank.life.started;
  for_each_own_call(rank, [&](const RankCall& call) {
    activity = std::max({activity, call.call->begin, successful_end_of(*call.call)});
    if (!standing.last || begin_of(call) >= begin_of(standing.last)) standing.last = call;
    if (call.call->state == CallState::open)
      (call.is_waited_for() ? standing.held_by : standing.pending).push_back(call);
  });
  for (const Membership& member : rank.memberships) {
    if (!member.waits.empty()) activity = std::max(activity, member.waits.back().begin);
  }
  // A rank that gave up with an error was waiting until then.
  if (standing.last && standing.last.call->state == CallState::failed) standing.held_by.push_back(standing.last);
  std::ranges::stable_sort(standing.pending, {}, begin_of);
  if (standing.pending.size() > most_pending) standing.pending.resize(most_pending);
  return activity;
}

/// Of a queue, only the first call can be running. Calls of one time were launched together, or in an unknown order.
void take_head_of_queue(Standing& standing) {
  const auto rest = std::ranges::upper_bound(standing.pending, begin_of(standing.pending.front()), {}, begin_of);
  standing.held_by.insert(standing.held_by.end(), standing.pending.begin(), rest);
  standing.pending.erase(standing.pending.begin(), rest);
}

/// A host may go on launching while its device is stuck, so only completions count as the queue's progress.
Time last_progress_of_queue(const RankCall& head) {
  Time progress = head.call->begin;
  for (const Call& call : head.membership->collectives) {
    if (call.is_complete()) progress = std::max(progress, call.end);
  }
  return progress;
}

bool has_left_in_order(const Standing& standing) {
  const RankRecord& rank = *standing.record;
  if (standing.last && standing.last.shape().kind == OpKind::finalize && standing.last.call->is_complete()) return true;
  return rank.life.exit && rank.life.exit->status == 0;
}

Standing standing_of(const RankRecord& rank, const RankCall& blocked_launch, Format format) {
  Standing standing{.record = &rank, .has_queue = !ever_waits(rank)};
  Time progress = gather_calls(standing);
  standing.has_finished = has_left_in_order(standing);
  if (standing.has_finished) standing.pending.clear();
  if (standing.has_finished)
    std::erase_if(standing.held_by, [](const RankCall& call) { return call.op.is_point_to_point(); });

  if (blocked_launch) {
    standing.pending.insert(std::ranges::upper_bound(standing.pending, begin_of(blocked_launch), {}, begin_of),
                            blocked_launch);
  }
  if (!standing.pending.empty() && (standing.has_queue || (blocked_launch && standing.held_by.empty()))) {
    take_head_of_queue(standing);
    const RankCall& head = standing.held_by.back();
    if (head.call->state == CallState::open && !head.op.is_point_to_point()) progress = last_progress_of_queue(head);
  }

  for (const Gap& gap : rank.gaps) {
    if (gap.hides_calls() && gap.period.end > progress && !rank.life.alive.has_value()) standing.is_hidden = true;
  }
  standing.replays_graph =
      std::ranges::any_of(rank.shapes, [](const Shape& shape) { return shape.mode != OpMode::eager; });
  standing.seen = std::max({rank.life.last_sign, progress, standing.is_alive() ? rank.life.checked : 0});
  if (rank.life.exit) standing.seen = std::max(rank.life.exit->time, progress);
  standing.quiet = format == Format::flight_recorder ? end_of_time : standing.seen - progress;
  return standing;
}

Time longest_pause_of(const RankRecord& rank) {
  std::vector<Time> times;
  Time known_from = 0;
  for (const Membership& member : rank.memberships) {
    for (std::span<const Call> calls : {std::span(member.collectives), std::span(member.point_to_point)}) {
      // Only the last unbroken run of numbers shows all that the rank did. A first call also sets links up.
      std::size_t count = 0;
      for (auto call = calls.rbegin(); call != calls.rend() && count < recent_calls; ++call, ++count) {
        if (call->number + count != calls.back().number) break;
        if (call->number != 1) times.push_back(call->begin);
        if (successful_end_of(*call) != 0) times.push_back(call->end);
      }
      if (count != 0 && count < calls.size()) known_from = std::max(known_from, calls[calls.size() - count].begin);
    }
  }
  for (const Gap& gap : rank.gaps) {
    if (gap.hides_calls()) known_from = std::max(known_from, gap.period.end);
  }
  std::erase_if(times, [&](Time time) { return time < known_from; });
  std::ranges::sort(times);
  Time longest = 0;
  for (std::size_t at = times.size() - std::min(times.size(), 2 * recent_calls) + 1; at < times.size(); ++at) {
    longest = std::max(longest, times[at] - times[at - 1]);
  }
  return longest;
}

}  // namespace

bool Standing::is_held_by(const Call* call) const { return std::ranges::count(held_by, call, &RankCall::call) != 0; }

bool Standing::is_frozen() const { return is_alive() && record->life.checked > record->life.last_sign + frozen_after; }

std::vector<Standing> standings_of(const Roster& roster) {
  const Job& job = roster.job();
  const std::vector<RankCall> blocked = first_blocked_launches(roster);
  std::vector<Standing> standings(job.world_size);
  for (const RankRecord& rank : job.ranks) {
    standings.at(rank.rank) = standing_of(rank, blocked[place_of(job, rank)], job.format);
  }
  return standings;
}

Time longest_recent_pause(const Job& job) {
  Time longest = 0;
  for (const RankRecord& rank : job.ranks) longest = std::max(longest, longest_pause_of(rank));
  return longest;
}

}  // namespace hccl_diag::collectives::hang
