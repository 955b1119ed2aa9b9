#include "job/graph.hpp"

#include <algorithm>
#include <array>

#include "job/matching.hpp"

namespace hccl_diag::collectives {

bool RankCall::is_waited_for() const {
  return shape().blocking || std::any_of(membership->waits.rbegin(), membership->waits.rend(),
                                         [&](const Wait& wait) { return wait.op == op && wait.end == 0; });
}

ExecutionGraph::ExecutionGraph(const Job& job) : job_(&job), participants_(participants_by_communicator(job)) {
  std::size_t calls = 0;
  for (const RankRecord& rank : job.ranks) {
    std::vector<std::size_t>& firsts = first_calls_.emplace_back();
    for (const Membership& member : rank.memberships) {
      firsts.push_back(calls);
      calls += member.collectives.size() + member.point_to_point.size();
    }
  }
  op_of_call_.assign(calls, no_op);
  members_.reserve(calls);
  for (CommIndex comm = 0; comm < participants_.size(); ++comm) {
    first_ops_.push_back(ops_.size());
    match(comm);
  }
  first_ops_.push_back(ops_.size());
}

void ExecutionGraph::match(CommIndex comm) {
  const std::vector<Participant>& participants = participants_[comm];
  const auto add = [&](std::span<const OpMember> members, bool is_message) {
    const MatchedOp& op = ops_.emplace_back(MatchedOp{.comm = comm,
                                                      .first_member = static_cast<std::uint32_t>(members_.size()),
                                                      .member_count = static_cast<std::uint32_t>(members.size()),
                                                      .is_message = is_message,
                                                      .is_guessed = members.back().is_guessed});
    for (std::size_t nth = 0; nth < members.size(); ++nth) {
      const Membership& own = *participants[members[nth].participant].membership;
      const auto call = members[nth].call - (is_message ? own.point_to_point : own.collectives).data();
      members_.push_back({static_cast<std::uint32_t>(members[nth].participant), static_cast<std::uint32_t>(call)});
      op_of_call_[index_of(member(op, nth))] = static_cast<std::uint32_t>(ops_.size() - 1);
    }
  };
  for_each_collective(participants, [&](std::span<const OpMember> members) { add(members, false); });
  for_each_message(participants, job_->communicators[comm].size(), [&](const OpMember& send, const OpMember& receive) {
    add(std::array{send, receive}, true);
  });
}

RankCall ExecutionGraph::counterpart_of(const RankCall& call) const {
  const MatchedOp* op = op_of(call);
  if (op == nullptr || !op->is_message) return {};
  const RankCall send = member(*op, 0);
  return send.call == call.call ? member(*op, 1) : send;
}

bool ExecutionGraph::is_unanswered(const RankCall& call) const {
  const Shape& own = call.shape();
  if (op_of(call) != nullptr || call.call->pair_number == 0) return false;
  const RankRecord* peer = job_->find_rank(job_->communicator(*call.membership).global_rank(own.peer));
  if (peer == nullptr || (own.kind != OpKind::send && own.kind != OpKind::receive)) return false;
  const Membership* member = peer->membership(call.membership->comm);
  if (member == nullptr) return !call.membership->progress.destroyed;

  const std::vector<Call>& calls = member->point_to_point;
  const auto newest = std::find_if(calls.rbegin(), calls.rend(), [&](const Call& other) {
    const Shape& shape = peer->shape_of(other);
    return shape.kind == (own.kind == OpKind::send ? OpKind::receive : OpKind::send) &&
           shape.peer == call.membership->rank;
  });
  if (newest == calls.rend()) return calls.size() == member->progress.point_to_point;
  return newest->pair_number != 0 && newest->pair_number < call.call->pair_number;
}

}  // namespace hccl_diag::collectives
