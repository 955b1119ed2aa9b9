#include "job/unfollowed_calls.hpp"

#include <algorithm>
#include <map>

namespace hccl_diag::collectives {
namespace {

/// Whether the rank may have launched more in the communicator than the data shows.
bool may_be_further(const RankRecord& rank, const Membership* member) {
  if (rank.life.alive.has_value()) return false;
  const Time last = member == nullptr || member->collectives.empty() ? 0 : member->collectives.back().begin;
  return (member != nullptr && member->progress.dropped_calls != 0 && rank.life.exit) ||
         std::ranges::any_of(rank.gaps, [&](const Gap& gap) { return gap.hides_calls() && gap.period.end > last; });
}

/// The highest number of a collective that every member may have launched.
std::uint64_t launched_by_all(const ExecutionGraph& graph, CommIndex comm) {
  const bool is_in_use = std::ranges::any_of(
      graph.participants(comm), [](const Participant& one) { return !one.membership->progress.destroyed; });
  std::uint64_t launched = UINT64_MAX;
  for (const Rank global : graph.job().communicators[comm].members) {
    const RankRecord* rank = graph.job().find_rank(global);
    if (rank == nullptr) continue;
    const Membership* member = rank->membership(comm);
    if ((member == nullptr && !is_in_use) || may_be_further(*rank, member)) continue;
    launched = std::min(launched, member == nullptr ? 0 : member->progress.collectives);
  }
  return launched;
}

}  // namespace

UnfollowedCalls::UnfollowedCalls(const ExecutionGraph& graph) : graph_(graph), states_(graph.call_count()) {
  for (const RankRecord& rank : graph.job().ranks) collect(rank);
  if (calls_.empty()) return;
  positions_.resize(graph.call_count());
  for (std::uint32_t position = 0; position < calls_.size(); ++position)
    positions_[graph.index_of(calls_[position])] = position;
  settle_ops_that_a_member_passed();

  std::vector<std::uint64_t> launched;
  for (CommIndex comm = 0; comm < graph.job().communicators.size(); ++comm) {
    launched.push_back(launched_by_all(graph, comm));
  }
  std::vector<RankCall> lacking_a_member;
  std::ranges::copy_if(calls_, std::back_inserter(lacking_a_member), [&](const RankCall& call) {
    if (call.call->state != CallState::launch_only) return false;
    return call.op.is_point_to_point() ? graph.is_unanswered(call)
                                       : call.call->number > launched[call.membership->comm];
  });
  block_from(std::move(lacking_a_member));
}

void UnfollowedCalls::collect(const RankRecord& rank) {
  std::map<std::uint32_t, Time> passed;  // By stream, the launch of the latest call that the stream has reached.
  std::vector<RankCall> unfollowed;
  for_each_own_call(rank, [&](const RankCall& call) {
    const Call& own = *call.call;
    const Shape& shape = call.shape();
    if (shape.blocking || shape.mode != OpMode::eager) return;
    if (own.is_complete() || own.arrival != 0) passed[shape.stream] = std::max(passed[shape.stream], own.begin);
    const bool end_is_lost = own.state == CallState::end_unknown && !call.membership->progress.destroyed;
    if (own.state == CallState::launch_only || end_is_lost) unfollowed.push_back(call);
  });
  std::erase_if(unfollowed, [&](const RankCall& call) { return call.call->begin <= passed[call.shape().stream]; });
  std::ranges::stable_sort(unfollowed, {},
                           [](const RankCall& call) { return std::pair(call.shape().stream, call.call->begin); });
  for (const RankCall& call : unfollowed) states_[graph_.index_of(call)] = State::unknown;
  calls_.insert(calls_.end(), unfollowed.begin(), unfollowed.end());
}

void UnfollowedCalls::settle_ops_that_a_member_passed() {
  for (const MatchedOp& op : graph_.ops()) {
    bool is_passed = false;
    for (std::size_t nth = 0; nth < op.member_count && !is_passed; ++nth) {
      const RankCall member = graph_.member(op, nth);
      is_passed = member.call->state != CallState::open && state_of(member) == State::settled;
    }
    for (std::size_t nth = 0; is_passed && nth < op.member_count; ++nth) {
      states_[graph_.index_of(graph_.member(op, nth))] = State::settled;
    }
  }
}

void UnfollowedCalls::block_from(std::vector<RankCall> calls) {
  std::vector<bool> is_visited(graph_.ops().size());
  while (!calls.empty()) {
    const RankCall call = calls.back();
    calls.pop_back();
    const std::size_t index = graph_.index_of(call);
    if (states_[index] != State::unknown) continue;
    states_[index] = State::blocked;

    const std::size_t next = positions_[index] + 1;
    if (next < calls_.size() && calls_[next].rank == call.rank && calls_[next].shape().stream == call.shape().stream) {
      calls.push_back(calls_[next]);
    }
    const MatchedOp* op = graph_.op_of(call);
    if (op == nullptr || is_visited[op - graph_.ops().data()]) continue;
    is_visited[op - graph_.ops().data()] = true;
    for (std::size_t nth = 0; nth < op->member_count; ++nth) calls.push_back(graph_.member(*op, nth));
  }
}

}  // namespace hccl_diag::collectives
