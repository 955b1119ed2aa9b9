#include "job/timing/waits.hpp"

#include <algorithm>
#include <utility>

#include "io/parallel.hpp"
#include "job/held_ranks.hpp"
#include "job/matching.hpp"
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

}  // namespace

CallSplit& MembershipSplits::of(const CallRef& call) { return entry_for(call, collectives, point_to_point); }

Period& MembershipSplits::waited(const CallRef& call) {
  return entry_for(call, waited_collectives, waited_point_to_point);
}

class Splits::CommSplitter {
 public:
  CommSplitter(Splits& splits, const Clocks& clocks, std::span<const Participant> participants, std::uint32_t size)
      : splits_(splits), job_(*splits.job_), clocks_(clocks), participants_(participants), size_(size) {}

  void split() {
    for_each_collective(participants_, [&](std::span<const OpMember> op_members) { split_collective(op_members); });
    for (const Participant& participant : participants_) split_as_unmatched(participant);
    for_each_message(participants_, size_, [&](const OpMember& a, const OpMember& b) { split_message(a, b); });
  }

 private:
  /// A member by the job's clock.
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

  Visit visit_of(const Participant& participant, const Call& call, OpId op) const {
    const std::size_t place = place_of(job_, *participant.rank);
    const CallRef ref{participant.membership, &call, op};
    MembershipSplits& owner = splits_.to_change(*participant.rank, *participant.membership);
    Visit visit{.place = static_cast<std::uint32_t>(place),
                .begin = clocks_.to_job(place, call.begin),
                .end = call.is_complete() ? clocks_.to_job(place, call.end) : end_of_time,
                .split = &owner.of(ref),
                .owner = &owner};
    if (const Period own = splits_.blocked(*participant.rank, ref); !own.empty()) {
      const Time begin = visit.begin + (own.begin - call.begin);
      visit.blocked = {begin, begin + own.length()};
    }
    if (op.is_point_to_point() && !owner.returns.empty()) {
      const Time returned = owner.returns[&call - participant.membership->point_to_point.data()];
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

  void split_collective(std::span<const OpMember> op_members) {
    visits_.clear();
    arrivals_.clear();
    begins_.clear();
    for (const OpMember& op_member : op_members) {
      const Visit& visit = visits_.emplace_back(
          visit_of(participants_[op_member.participant], *op_member.call, OpId::collective(op_member.call->number)));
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
      if (op_members.size() >= size_) {
        visit.split->whole = saw_whole_transfer(visit, last.time);
      } else {
        trust_device(participants_[op_members[index].participant], OpId::collective(op_members[index].call->number),
                     visit);
      }
    }
  }

  /// Without the other ranks' files, only the device's own account tells wait from transfer.
  static void trust_device(const Participant& participant, OpId op, const Visit& visit) {
    const DeviceTimes* times = participant.membership->device_times_of(op);
    if (times == nullptr || (times->transit == 0 && times->wait == 0)) return;
    const Time length = visit.blocked.length();
    const Time transfer =
        times->transit != 0 ? std::min(times->transit, length) : length - std::min(times->wait, length);
    visit.split->transfer = static_cast<float>(transfer);
    visit.split->wait = static_cast<float>(length - transfer);
    visit.split->whole = times->transit != 0 && transfer > 0;
  }

  void split_as_unmatched(const Participant& participant) {
    for (const Call& call : participant.membership->point_to_point) {
      const Visit visit = visit_of(participant, call, OpId::point_to_point(call.number));
      const bool only_waits = participant.rank->shape_of(call).kind == OpKind::probe;
      settle(visit, {only_waits ? visit.end : 0, visit.place});
      trust_device(participant, OpId::point_to_point(call.number), visit);
    }
  }

  void split_message(const OpMember& send, const OpMember& receive) {
    const auto visit = [&](const OpMember& end) {
      return visit_of(participants_[end.participant], *end.call, OpId::point_to_point(end.call->number));
    };
    const Visit sender = visit(send);
    const Visit receiver = visit(receive);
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
    const Time sent = wait_for(receiver, sender, send.shape->kind == OpKind::send);
    // A message that was buffered before its receive began has made part of its way unseen.
    receiver.split->whole =
        receiver.split->transfer > 0 && (receiver.blocked.begin <= sent || receiver.blocked.begin < sender.end);
  }

  Splits& splits_;
  const Job& job_;
  const Clocks& clocks_;
  std::span<const Participant> participants_;
  std::uint32_t size_;
  std::vector<Visit> visits_;
  std::vector<Arrival> arrivals_;
  std::vector<Time> begins_;
};

Splits::Splits(const Job& job, const Clocks& clocks) : Splits(job, ask_holders(job, marks_its_waits)) {
  parallel_for(job.ranks.size(), [&](std::size_t place) { find_returns(job.ranks[place]); });
  job.team->is_alone() ? split_alone(clocks) : split_in_team(clocks);
  parallel_for(job.ranks.size(), [&](std::size_t place) { extend_joint_waits(job.ranks[place]); });
  infer_polling();
}

Splits::Splits(const Job& job, std::vector<std::uint8_t> marks_waits)
    : job_(&job), ranks_(job.ranks.size()), marks_waits_(std::move(marks_waits)) {
  parallel_for(job.ranks.size(), [&](std::size_t place) {
    for (const Membership& member : job.ranks[place].memberships) ranks_[place].push_back(blank_splits(member));
  });
}

void Splits::split_alone(const Clocks& clocks) {
  const std::vector<std::vector<Participant>> participants = participants_by_communicator(*job_);
  parallel_for(participants.size(), [&](std::size_t comm) {
    CommSplitter(*this, clocks, participants[comm], job_->communicators[comm].size()).split();
  });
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
  const bool said_to_block = rank.shape_of(call).blocking || marks_waits_[place_of(*job_, rank)] == 0;
  if (said_to_block && (call.state == CallState::completed || call.state == CallState::failed)) {
    return {call.begin, call.end};
  }
  if (ref.membership->waits.empty() && call.state != CallState::seen_complete) return {};
  const MembershipSplits& splits = of(rank, *ref.membership);
  if (splits.waited_collectives.empty() && splits.waited_point_to_point.empty()) return {};
  return entry_for(ref, splits.waited_collectives, splits.waited_point_to_point);
}

}  // namespace hccl_diag::collectives
