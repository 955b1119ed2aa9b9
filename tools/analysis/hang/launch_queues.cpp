#include "analysis/hang/launch_queues.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// A call that is recorded into a graph does not run then.
bool runs_unseen(const RankCall& call) {
  return call.call->state == CallState::launch_only && call.shape().mode == OpMode::eager;
}

/// Whether it may have launched more in the communicator than the data shows.
bool may_be_further(const RankRecord& rank, const Membership* member) {
  if (rank.life.alive.has_value()) return false;
  const Time last = member == nullptr || member->collectives.empty() ? 0 : member->collectives.back().begin;
  return (member != nullptr && member->progress.dropped_calls != 0 && rank.life.exit) ||
         std::ranges::any_of(rank.gaps, [&](const Gap& gap) { return gap.hides_calls() && gap.period.end > last; });
}

class BlockedLaunches {
 public:
  explicit BlockedLaunches(const Roster& roster)
      : roster_(roster),
        job_(roster.job()),
        first_(job_.ranks.size()),
        followed_from_(job_.ranks.size(), end_of_time),
        first_number_(job_.communicators.size(), UINT64_MAX) {}

  std::vector<RankCall> find() && {
    for (CommIndex comm = 0; comm < job_.communicators.size(); ++comm) block_unlaunched_collective(comm);
    for (const RankRecord& rank : job_.ranks) block_unanswered_messages(rank);
    for (; !lowered_.empty(); lowered_.pop_front()) follow(job_.ranks[lowered_.front()]);
    return std::move(first_);
  }

 private:
  void block_unlaunched_collective(CommIndex comm) {
    const std::vector<Participant>& participants = roster_.participants(comm);
    const bool is_in_use = std::ranges::any_of(
        participants, [](const Participant& participant) { return !participant.membership->progress.destroyed; });
    std::uint64_t launched_by_all = UINT64_MAX;
    for (const Rank global : job_.communicators[comm].members) {
      const RankRecord* rank = job_.find_rank(global);
      if (rank == nullptr) continue;
      const Membership* member = rank->membership(comm);
      if ((member == nullptr && !is_in_use) || may_be_further(*rank, member)) continue;
      launched_by_all = std::min(launched_by_all, member == nullptr ? 0 : member->progress.collectives);
    }
    if (launched_by_all != UINT64_MAX) block_collective(comm, launched_by_all + 1);
  }

  void block_unanswered_messages(const RankRecord& rank) {
    if (rank.life.exit && rank.life.exit->status == 0) return;
    for (const Membership& member : rank.memberships) {
      for (const Call& call : member.point_to_point) {
        const RankCall own{{&member, &call, OpId::point_to_point(call.number)}, &rank};
        if (runs_unseen(own) && roster_.counterpart_of(own).status == Counterpart::Status::not_begun) block(own);
      }
    }
  }

  void block_collective(CommIndex comm, std::uint64_t number) {
    if (number >= first_number_[comm]) return;
    first_number_[comm] = number;
    for (const auto& [rank, member] : roster_.participants(comm)) {
      const auto call = std::ranges::lower_bound(member->collectives, number, {}, &Call::number);
      if (call != member->collectives.end()) block({{member, &*call, OpId::collective(call->number)}, rank});
    }
  }

  void block(const RankCall& call) {
    if (!call || !runs_unseen(call)) return;
    const std::size_t place = place_of(job_, *call.rank);
    if (first_[place] && first_[place].call->begin <= call.call->begin) return;
    first_[place] = call;
    lowered_.push_back(place);
  }

  /// What the rank launched after its first blocked call holds up the other ranks of those ops.
  void follow(const RankRecord& rank) {
    const std::size_t place = place_of(job_, rank);
    const Time from = first_[place].call->begin;
    const Time until = std::exchange(followed_from_[place], from);
    for (const Membership& member : rank.memberships) {
      const auto collective = std::ranges::lower_bound(member.collectives, from, {}, &Call::begin);
      if (collective != member.collectives.end() && runs_unseen({{&member, &*collective}, &rank})) {
        block_collective(member.comm, collective->number);
      }
      for (auto call = std::ranges::lower_bound(member.point_to_point, from, {}, &Call::begin);
           call != member.point_to_point.end() && call->begin < until; ++call) {
        block(roster_.counterpart_of({{&member, &*call}, &rank}).call);
      }
    }
  }

  const Roster& roster_;
  const Job& job_;
  std::vector<RankCall> first_;
  std::vector<Time> followed_from_;
  std::vector<std::uint64_t> first_number_;  ///< By communicator.
  std::deque<std::size_t> lowered_;
};

}  // namespace

std::vector<RankCall> first_blocked_launches(const Roster& roster) {
  if (roster.job().timing == Timing::completion) return std::vector<RankCall>(roster.job().ranks.size());
  return BlockedLaunches(roster).find();
}

}  // namespace hccl_diag::collectives::hang
