// Waiting that the calls of one op do not show, and that only a rank's other calls reveal.
#include <algorithm>
#include <map>

#include "io/parallel.hpp"
#include "job/merge.hpp"
#include "job/statistics.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {
namespace {

/// Of the calls between a receive's posting and its wait, only so many of the last are looked at.
constexpr std::ptrdiff_t most_calls_before_wait = 16;
/// Polls that found their call complete at once lie below this quantile.
constexpr double unhindered_quantile = 0.1;

/// The end of the longest pause between the periods of `held` that lie in `posted`, or else the end of `posted`.
Time end_of_longest_pause(const std::vector<Period>& held, Period posted) {
  const auto last = std::ranges::lower_bound(held, posted.end, {}, &Period::begin);
  auto period = std::max(std::ranges::lower_bound(held, posted.begin, {}, &Period::begin),
                         last - std::min(last - held.begin(), most_calls_before_wait));
  Time free_from = period == held.begin() ? posted.begin : std::max(posted.begin, std::prev(period)->end);
  Period longest;
  for (; period < last; ++period) {
    if (const Period pause{free_from, period->begin}; pause.length() > longest.length()) longest = pause;
    free_from = std::max(free_from, period->end);
  }
  return Period{free_from, posted.end}.length() >= longest.length() ? posted.end : longest.end;
}

/// A call that polling found complete.
struct Poll {
  CallRef ref;
  /// From the rank's last recorded activity to the poll. It holds work, and then perhaps a loop of polls.
  Period quiet;
};

/// Returns the calls that the rank polled for. If it makes no blocking calls there are none, because it is then a
/// watchdog that polls and not the rank's own thread.
std::vector<Poll> polls_of(const RankRecord& rank, const Splits& splits) {
  std::vector<Poll> polls;
  if (!splits.has_blocking_calls(rank)) return polls;
  for_each_call(rank, [&](const CallRef& ref) {
    const bool polled =
        ref.call->state == CallState::seen_complete && ref.call->taken_at == TakenAt::host && ref.call->duration() > 0;
    if (polled && splits.blocked(rank, ref).empty()) polls.push_back({ref});
  });
  if (polls.empty()) return polls;

  std::vector<Time> activity;
  for_each_call(rank, [&](const CallRef& ref) {
    activity.push_back(ref.call->begin);
    if (const Period held = splits.blocked(rank, ref); !held.empty()) activity.push_back(held.end);
  });
  merge_runs(activity, std::identity());
  for (Poll& poll : polls) {
    poll.quiet = {*std::prev(std::ranges::lower_bound(activity, poll.ref.call->end)), poll.ref.call->end};
  }
  return polls;
}

/// How long the rank is quiet before a poll of each kind of call when nobody keeps it waiting.
std::map<OpKind, Time> work_before_polls(const RankRecord& rank, const std::vector<Poll>& polls) {
  std::map<OpKind, std::vector<Time>> lengths;
  for (const Poll& poll : polls) lengths[rank.shape_of(*poll.ref.call).kind].push_back(poll.quiet.length());
  std::map<OpKind, Time> work;
  for (auto& [kind, values] : lengths) work[kind] = quantile(std::move(values), unhindered_quantile);
  return work;
}

}  // namespace

void Splits::find_returns(const RankRecord& rank) {
  if (marks_waits_[job_->index_of(rank)] == 0) return;
  std::vector<Period> held;
  for_each_call(rank, [&](const CallRef& ref) {
    if (const Period period = blocked(rank, ref); !period.empty()) held.push_back(period);
  });
  merge_runs(held, &Period::begin);
  for (const Membership& member : rank.memberships) {
    MembershipSplits& splits = to_change(rank, member);
    splits.returns.resize(splits.waited_point_to_point.size());
    for (std::size_t index = 0; index < splits.returns.size(); ++index) {
      const Period posted{member.point_to_point[index].begin, splits.waited_point_to_point[index].begin};
      if (!splits.waited_point_to_point[index].empty()) splits.returns[index] = end_of_longest_pause(held, posted);
    }
  }
}

void Splits::extend_joint_waits(const RankRecord& rank) {
  struct Hold {
    ThreadId thread;
    Period period;
    CallSplit* split;
  };
  using Arrival = std::pair<ThreadId, Time>;
  std::vector<Hold> holds;
  std::vector<Arrival> arrivals;
  for (const Membership& member : rank.memberships) {
    const auto add = [&](const Call& call, OpId op) {
      const CallRef ref{&member, &call, op};
      const Shape& shape = rank.shape_of(call);
      const Period period = blocked(rank, ref);
      // A call that is not said to hold its thread holds a stream, of which one thread has many.
      if (period.empty() || (!shape.blocking && member.waits.empty())) return;
      CallSplit& split = to_change(rank, member).of(ref);
      holds.push_back({shape.thread, period, &split});
      if (split.wait > 0) {
        arrivals.emplace_back(shape.thread, std::min(period.end, period.begin + static_cast<Time>(split.wait)));
      }
    };
    for (const Call& call : member.point_to_point) add(call, OpId::point_to_point(call.number));
    if (member.waits.empty()) continue;
    for (const Call& call : member.collectives) add(call, OpId::collective(call.number));
  }
  merge_runs(arrivals, std::identity());
  for (const auto& [thread, period, split] : holds) {
    const auto later = std::ranges::upper_bound(arrivals, Arrival{thread, period.end});
    if (later == arrivals.begin() || std::prev(later)->first != thread) continue;
    const Time last = std::prev(later)->second;
    if (last <= period.begin + static_cast<Time>(split->wait)) continue;
    split->wait = static_cast<float>(last - period.begin);
    split->transfer = static_cast<float>(period.end - last);
    split->whole = false;
  }
}

// A failed poll leaves no record. So the time before the successful one counts as waiting as far as it exceeds what the
// least hindered rank needs there, and only if the poll followed closely on the arrival that the call needed.
void Splits::infer_polling() {
  const Job& job = *job_;
  std::vector<std::vector<Poll>> polls(job.ranks.size());
  parallel_for(polls.size(), [&](std::size_t index) { polls[index] = polls_of(job.ranks[index], *this); });
  std::map<OpKind, Time> least_work;
  for (const RankRecord& rank : job.ranks) {
    for (const auto& [kind, work] : work_before_polls(rank, polls[job.index_of(rank)])) {
      Time& least = least_work.try_emplace(kind, work).first->second;
      least = std::min(least, work);
    }
  }

  for (const RankRecord& rank : job.ranks) {
    for (const auto& [ref, quiet] : polls[job.index_of(rank)]) {
      MembershipSplits& splits = to_change(rank, *ref.membership);
      const Period polling{quiet.begin + least_work.at(rank.shape_of(*ref.call).kind),
                           std::min(quiet.end, ref.call->begin + static_cast<Time>(splits.of(ref).early))};
      if (polling.length() <= 2 * (quiet.end - polling.end)) continue;
      splits.waited_collectives.resize(splits.collectives.size());
      splits.waited_point_to_point.resize(splits.point_to_point.size());
      splits.waited(ref) = {polling.begin, quiet.end};
      splits.of(ref).wait = static_cast<float>(polling.length());
      splits.of(ref).transfer = static_cast<float>(quiet.end - polling.end);
    }
  }
}

}  // namespace hccl_diag::collectives
