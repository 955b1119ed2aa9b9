#include "job/timing/waits.hpp"

#include <algorithm>
#include <utility>

#include "io/parallel.hpp"
#include "job/merge.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// The entry for a call in lists that are parallel to its membership's.
template <class List>
auto& entry_for(const CallRef& ref, List& collectives, List& point_to_point) {
  if (ref.op.is_point_to_point()) return point_to_point[ref.call - ref.membership->point_to_point.data()];
  return collectives[ref.call - ref.membership->collectives.data()];
}

MembershipSplits blank_splits(const Membership& member) {
  MembershipSplits splits;
  splits.collectives.resize(member.collectives.size());
  splits.point_to_point.resize(member.point_to_point.size());
  if (member.waits.empty()) return splits;
  splits.waited_collectives.resize(member.collectives.size());
  splits.waited_point_to_point.resize(member.point_to_point.size());
  for (const Wait& wait : member.waits) {
    const Call* call = member.find(wait.op);
    if (call != nullptr && wait.end != 0) splits.waited({&member, call, wait.op}).include({wait.begin, wait.end});
  }
  return splits;
}

std::uint8_t marks_its_waits(const RankRecord& rank) {
  return std::ranges::any_of(rank.memberships, [](const Membership& member) { return !member.waits.empty(); });
}

bool has_returned(const Call& call) { return call.state == CallState::completed || call.state == CallState::failed; }

/// Returns the length of the union of the periods, which it sorts.
double united_length(std::vector<Period>& periods) {
  merge_runs(periods, &Period::begin);
  Time length = 0;
  Time covered = 0;
  for (const Period& period : periods) {
    length += period.intersection({covered, end_of_time}).length();
    covered = std::max(covered, period.end);
  }
  return static_cast<double>(length);
}

}  // namespace

void RankTimes::merge(const RankTimes& later) {
  for (const auto sum :
       {&RankTimes::own, &RankTimes::wait, &RankTimes::transfer, &RankTimes::lateness, &RankTimes::overrun}) {
    this->*sum += later.*sum;
  }
}

CallSplit& MembershipSplits::of(const CallRef& call) { return entry_for(call, collectives, point_to_point); }

Period& MembershipSplits::waited(const CallRef& call) {
  return entry_for(call, waited_collectives, waited_point_to_point);
}

class Splits::CommSplitter {
 public:
  CommSplitter(Splits& splits, const ExecutionGraph& graph, const Clocks& clocks, CommIndex comm)
      : splits_(splits), graph_(graph), job_(graph.job()), clocks_(clocks), comm_(comm) {}

  void split() {
    for (const MatchedOp& op : graph_.ops(comm_)) op.is_message ? split_message(op) : split_collective(op);
    for (const auto& [rank, member] : graph_.participants(comm_)) {
      for (const Call& call : member->point_to_point) {
        const RankCall own{{member, &call, OpId::point_to_point(call.number)}, rank};
        if (graph_.op_of(own) == nullptr) split_unmatched(own);
      }
    }
  }

 private:
  /// One member's times in an op, on the job's clock.
  struct TimedMember {
    std::uint32_t rank_index;
    Time begin;
    Time end;  ///< `end_of_time` if unknown.
    Period blocked;
    Time returned = end_of_time;  ///< See `MembershipSplits::returns`.
    CallSplit* split;
    MembershipSplits* owner;
  };

  /// A moment from which a rank took part. A host library often moves a call's data only once its thread waits for it.
  struct Arrival {
    Time time = 0;
    std::uint32_t rank_index = 0;

    auto operator<=>(const Arrival&) const = default;
  };

  TimedMember times_of_member(const RankCall& ref) const {
    const std::size_t rank_index = job_.index_of(*ref.rank);
    const Call& call = *ref.call;
    MembershipSplits& owner = splits_.to_change(*ref.rank, *ref.membership);
    const Time start = clocks_.to_job(rank_index, call.start());
    TimedMember member_times{.rank_index = static_cast<std::uint32_t>(rank_index),
                             .begin = start,
                             .end = call.is_complete() ? start + call.duration() : end_of_time,
                             .split = &owner.of(ref),
                             .owner = &owner};
    if (const Period own = splits_.blocked(*ref.rank, ref); !own.empty()) {
      const Time begin = start + (own.begin - call.start());
      member_times.blocked = {begin, begin + own.length()};
    }
    if (ref.op.is_point_to_point() && !owner.returns.empty()) {
      const Time returned = owner.returns[&call - ref.membership->point_to_point.data()];
      if (returned != 0) member_times.returned = member_times.begin + (returned - call.begin);
    }
    return member_times;
  }

  static void set_split(const TimedMember& member_times, Arrival awaited) {
    const Time ready = std::min(awaited.time, member_times.end);
    const Time wait = member_times.blocked.intersection({0, ready}).length();
    const bool early = ready > member_times.begin && awaited.rank_index != member_times.rank_index;
    *member_times.split = {.wait = static_cast<float>(wait),
                           .transfer = static_cast<float>(member_times.blocked.length() - wait),
                           .early = early ? static_cast<float>(ready - member_times.begin) : 0,
                           .awaited = awaited.rank_index};
  }

  static bool saw_whole_transfer(const TimedMember& member_times, Time last_arrival) {
    return member_times.split->transfer > 0 && member_times.blocked.begin <= last_arrival &&
           last_arrival < member_times.end;
  }

  void split_collective(const MatchedOp& op) {
    members_.clear();
    arrivals_.clear();
    begins_.clear();
    for (std::size_t nth = 0; nth < op.member_count; ++nth) {
      const TimedMember& member_times = members_.emplace_back(times_of_member(graph_.member(op, nth)));
      begins_.push_back(member_times.begin);
      arrivals_.push_back({member_times.begin, member_times.rank_index});
      if (!member_times.blocked.empty() && member_times.blocked.begin > member_times.begin) {
        arrivals_.push_back({member_times.blocked.begin, member_times.rank_index});
      }
    }
    const Arrival last = std::ranges::max(arrivals_);
    const Time on_time = punctual(begins_);
    const Time first_end = std::ranges::min(members_, {}, &TimedMember::end).end;
    bool sorted = false;
    for (std::size_t index = 0; index < members_.size(); ++index) {
      const TimedMember& member_times = members_[index];
      Arrival awaited = last;
      if (last.time > member_times.end) {  // It left before the last rank came, as the root of a broadcast may.
        if (!std::exchange(sorted, true)) std::ranges::sort(arrivals_);
        const auto after = std::ranges::upper_bound(arrivals_, member_times.end, {}, &Arrival::time);
        awaited = after == arrivals_.begin() ? Arrival{} : *std::prev(after);
      }
      set_split(member_times, awaited);
      if (member_times.begin > on_time)
        member_times.owner->lateness += static_cast<double>(member_times.begin - on_time);
      if (last.time < first_end)
        member_times.owner->overrun += member_times.blocked.intersection({first_end, end_of_time}).length();
      if (op.member_count >= job_.communicators[comm_].size()) {
        member_times.split->whole = saw_whole_transfer(member_times, last.time);
      } else {
        split_by_device_times(graph_.member(op, index), member_times);
      }
    }
  }

  /// Without the other ranks' files, only the device's own account tells wait from transfer.
  static void split_by_device_times(const RankCall& call, const TimedMember& member_times) {
    const DeviceTimes* times = call.membership->device_times_of(call.op);
    if (times == nullptr || (times->transit == 0 && times->wait == 0)) return;
    const Time length = member_times.blocked.length();
    const Time transfer =
        times->transit != 0 ? std::min(times->transit, length) : length - std::min(times->wait, length);
    member_times.split->transfer = static_cast<float>(transfer);
    member_times.split->wait = static_cast<float>(length - transfer);
    member_times.split->whole = times->transit != 0 && transfer > 0;
  }

  void split_unmatched(const RankCall& call) {
    const TimedMember member_times = times_of_member(call);
    set_split(member_times, {call.shape().kind == OpKind::probe ? member_times.end : 0, member_times.rank_index});
    split_by_device_times(call, member_times);
  }

  void split_message(const MatchedOp& op) {
    const RankCall send = graph_.member(op, 0);
    const TimedMember sender = times_of_member(send);
    const TimedMember receiver = times_of_member(graph_.member(op, 1));
    const auto wait_for = [](const TimedMember& self, const TimedMember& peer, bool must) {
      Time arrival = peer.begin;
      for (const Time joined : {peer.returned, peer.blocked.begin}) {
        if (joined != end_of_time && joined <= self.end) arrival = joined;
      }
      set_split(self, {must || arrival <= self.end ? arrival : 0, peer.rank_index});
      peer.owner->lateness += self.split->wait;
      return arrival;
    };
    wait_for(sender, receiver, false);
    const Time sent = wait_for(receiver, sender, send.shape().kind == OpKind::send);
    // A message that was buffered before its receive began has made part of its way unseen.
    receiver.split->whole =
        receiver.split->transfer > 0 && (receiver.blocked.begin <= sent || receiver.blocked.begin < sender.end);
  }

  Splits& splits_;
  const ExecutionGraph& graph_;
  const Job& job_;
  const Clocks& clocks_;
  CommIndex comm_;
  std::vector<TimedMember> members_;
  std::vector<Arrival> arrivals_;
  std::vector<Time> begins_;
};

Splits::Splits(const ExecutionGraph& graph, const Clocks& clocks) : job_(&graph.job()), ranks_(job_->ranks.size()) {
  const Job& job = *job_;
  for (const RankRecord& rank : job.ranks) {
    marks_waits_.push_back(marks_its_waits(rank));
    has_blocking_calls_.push_back(std::ranges::any_of(rank.shapes, &Shape::blocking));
  }
  parallel_for(job.ranks.size(), [&](std::size_t index) {
    for (const Membership& member : job.ranks[index].memberships) ranks_[index].push_back(blank_splits(member));
    find_returns(job.ranks[index]);
  });
  parallel_for(job.communicators.size(),
               [&](std::size_t comm) { CommSplitter(*this, graph, clocks, static_cast<CommIndex>(comm)).split(); });
  parallel_for(job.ranks.size(), [&](std::size_t index) { extend_joint_waits(job.ranks[index]); });
  infer_polling();
}

MembershipSplits& Splits::to_change(const RankRecord& rank, const Membership& member) {
  return ranks_[job_->index_of(rank)][&member - rank.memberships.data()];
}

const MembershipSplits& Splits::of(const RankRecord& rank, const Membership& member) const {
  return ranks_[job_->index_of(rank)][&member - rank.memberships.data()];
}

const CallSplit& Splits::of(const RankRecord& rank, const CallRef& call) const {
  const MembershipSplits& splits = of(rank, *call.membership);
  return entry_for(call, splits.collectives, splits.point_to_point);
}

Period Splits::blocked(const RankRecord& rank, const CallRef& ref) const {
  const Call& call = *ref.call;
  if (const Period waited = held(rank, ref); !waited.empty()) return waited;
  // A message that a rank never waited for, though it marks its waits, was only posted.
  const bool was_only_posted =
      ref.op.is_point_to_point() && call.taken_at != TakenAt::card && marks_waits_[job_->index_of(rank)] != 0;
  return has_returned(call) && !was_only_posted ? Period{call.start(), call.end} : Period();
}

Period Splits::held(const RankRecord& rank, const CallRef& ref) const {
  const Call& call = *ref.call;
  if (call.taken_at == TakenAt::card) return {};
  if (rank.shape_of(call).blocking && has_returned(call)) return {call.begin, call.end};
  if (ref.membership->waits.empty() && call.state != CallState::seen_complete) return {};
  const MembershipSplits& splits = of(rank, *ref.membership);
  if (splits.waited_collectives.empty() && splits.waited_point_to_point.empty()) return {};
  return entry_for(ref, splits.waited_collectives, splits.waited_point_to_point);
}

RankTimes Splits::times_of(const RankRecord& rank) const {
  std::vector<Period> in_calls;
  std::vector<Period> waiting;
  Period active;
  for_each_call(rank, [&](const CallRef& ref) {
    const Period own = blocked(rank, ref);
    if (own.empty()) return;
    in_calls.push_back(own);
    active.include(own);
    const auto wait = static_cast<Time>(of(rank, ref).wait);
    if (wait != 0) waiting.push_back({own.begin, own.begin + std::min(wait, own.length())});
  });
  RankTimes times{.wait = united_length(waiting)};
  times.transfer = united_length(in_calls) - times.wait;
  times.own = static_cast<double>(active.length()) - times.wait - times.transfer;
  for (const MembershipSplits& member : ranks_[job_->index_of(rank)]) {
    times.lateness += member.lateness;
    times.overrun += member.overrun;
  }
  return times;
}

}  // namespace hccl_diag::collectives
