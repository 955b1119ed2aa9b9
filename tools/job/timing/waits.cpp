#include "job/timing/waits.hpp"

#include <algorithm>
#include <utility>

#include "io/parallel.hpp"
#include "job/merge_runs.hpp"
#include "job/timing/quantile.hpp"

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
  struct Visit {
    std::uint32_t place;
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
    std::uint32_t place = 0;

    auto operator<=>(const Arrival&) const = default;
  };

  Visit visit_of(const RankCall& ref) const {
    const std::size_t place = job_.index_of(*ref.rank);
    const Call& call = *ref.call;
    MembershipSplits& owner = splits_.to_change(*ref.rank, *ref.membership);
    const Time start = clocks_.to_job(place, call.start());
    Visit visit{.place = static_cast<std::uint32_t>(place),
                .begin = start,
                .end = call.is_complete() ? start + call.duration() : end_of_time,
                .split = &owner.of(ref),
                .owner = &owner};
    if (const Period own = splits_.blocked(*ref.rank, ref); !own.empty()) {
      const Time begin = start + (own.begin - call.start());
      visit.blocked = {begin, begin + own.length()};
    }
    if (ref.op.is_point_to_point() && !owner.returns.empty()) {
      const Time returned = owner.returns[&call - ref.membership->point_to_point.data()];
      if (returned != 0) visit.returned = visit.begin + (returned - call.begin);
    }
    return visit;
  }

  static void settle(const Visit& visit, Arrival awaited) {
    const Time ready = std::min(awaited.time, visit.end);
    const Time wait = visit.blocked.intersection({0, ready}).length();
    const bool early = ready > visit.begin && awaited.place != visit.place;
    *visit.split = {.wait = static_cast<float>(wait),
                    .transfer = static_cast<float>(visit.blocked.length() - wait),
                    .early = early ? static_cast<float>(ready - visit.begin) : 0,
                    .awaited = awaited.place};
  }

  static bool saw_whole_transfer(const Visit& visit, Time last_arrival) {
    return visit.split->transfer > 0 && visit.blocked.begin <= last_arrival && last_arrival < visit.end;
  }

  void split_collective(const MatchedOp& op) {
    visits_.clear();
    arrivals_.clear();
    begins_.clear();
    for (std::size_t nth = 0; nth < op.member_count; ++nth) {
      const Visit& visit = visits_.emplace_back(visit_of(graph_.member(op, nth)));
      begins_.push_back(visit.begin);
      arrivals_.push_back({visit.begin, visit.place});
      if (!visit.blocked.empty() && visit.blocked.begin > visit.begin) {
        arrivals_.push_back({visit.blocked.begin, visit.place});
      }
    }
    const Arrival last = std::ranges::max(arrivals_);
    const Time on_time = punctual(begins_);
    const Time first_end = std::ranges::min(visits_, {}, &Visit::end).end;
    bool sorted = false;
    for (std::size_t index = 0; index < visits_.size(); ++index) {
      const Visit& visit = visits_[index];
      Arrival awaited = last;
      if (last.time > visit.end) {  // It left before the last rank came, as the root of a broadcast may.
        if (!std::exchange(sorted, true)) std::ranges::sort(arrivals_);
        const auto after = std::ranges::upper_bound(arrivals_, visit.end, {}, &Arrival::time);
        awaited = after == arrivals_.begin() ? Arrival{} : *std::prev(after);
      }
      settle(visit, awaited);
      if (visit.begin > on_time) visit.owner->lateness += static_cast<double>(visit.begin - on_time);
      if (last.time < first_end) visit.owner->overrun += visit.blocked.intersection({first_end, end_of_time}).length();
      if (op.member_count >= job_.communicators[comm_].size()) {
        visit.split->whole = saw_whole_transfer(visit, last.time);
      } else {
        trust_device(graph_.member(op, index), visit);
      }
    }
  }

  /// Without the other ranks' files, only the device's own account tells wait from transfer.
  static void trust_device(const RankCall& call, const Visit& visit) {
    const DeviceTimes* times = call.membership->device_times_of(call.op);
    if (times == nullptr || (times->transit == 0 && times->wait == 0)) return;
    const Time length = visit.blocked.length();
    const Time transfer =
        times->transit != 0 ? std::min(times->transit, length) : length - std::min(times->wait, length);
    visit.split->transfer = static_cast<float>(transfer);
    visit.split->wait = static_cast<float>(length - transfer);
    visit.split->whole = times->transit != 0 && transfer > 0;
  }

  void split_unmatched(const RankCall& call) {
    const Visit visit = visit_of(call);
    settle(visit, {call.shape().kind == OpKind::probe ? visit.end : 0, visit.place});
    trust_device(call, visit);
  }

  void split_message(const MatchedOp& op) {
    const RankCall send = graph_.member(op, 0);
    const Visit sender = visit_of(send);
    const Visit receiver = visit_of(graph_.member(op, 1));
    const auto wait_for = [](const Visit& self, const Visit& peer, bool must) {
      Time arrival = peer.begin;
      for (const Time joined : {peer.returned, peer.blocked.begin}) {
        if (joined != end_of_time && joined <= self.end) arrival = joined;
      }
      settle(self, {must || arrival <= self.end ? arrival : 0, peer.place});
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
  std::vector<Visit> visits_;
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
  return ranks_[place_of(*job_, rank)][&member - rank.memberships.data()];
}

const MembershipSplits& Splits::of(const RankRecord& rank, const Membership& member) const {
  return ranks_[place_of(*job_, rank)][&member - rank.memberships.data()];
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
