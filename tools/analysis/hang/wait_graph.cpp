#include "analysis/hang/wait_graph.hpp"

#include <algorithm>

#include "job/matching.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// How far a member has come with one collective.
enum class Stage : std::uint8_t { not_launched, launched, inside, finished, unknown };

Stage stage_in(const RankState& state, const RankCall& op, const Job& job) {
  const Membership* member = state.record->membership(op.membership->comm);
  if (member == nullptr || member->progress.collectives < op.call->number) return Stage::not_launched;
  const Call* call = member->find(op.op);
  if (call == nullptr) {
    // The data holds only the rank's newest calls, so the neighbours of this one have to tell.
    const auto next = std::ranges::lower_bound(member->collectives, op.call->number, {}, &Call::number);
    const bool has_previous = next != member->collectives.begin();
    if (state.has_queue && has_previous && (next - 1)->state == CallState::open) return Stage::launched;
    const bool is_passed = next != member->collectives.end() && next->is_complete();
    return is_passed || !job.has.consecutive_numbers ? Stage::finished : Stage::unknown;
  }
  if (call->is_complete()) return Stage::finished;
  if (std::ranges::count(state.waits_in, call, &RankCall::call) != 0) return Stage::inside;
  if (call->state == CallState::open) return state.has_finished ? Stage::finished : Stage::launched;
  const bool is_behind_another = !state.waits_in.empty() && state.waits_in.front().call->begin <= call->begin;
  return call->state == CallState::launch_only && is_behind_another ? Stage::launched : Stage::unknown;
}

/// The graph cannot pair a receive from anyone before it ends, nor messages whose order the data does not give.
bool could_pair(const RankCall& call, const RankCall& other) {
  if (other.membership->comm != call.membership->comm) return false;
  const auto [send, receive] = call.shape().kind == OpKind::send ? std::pair(&call, &other) : std::pair(&other, &call);
  const Shape& sent = send->shape();
  const Shape& expected = receive->shape();
  return sent.kind == OpKind::send && expected.kind == OpKind::receive && sent.peer == receive->membership->rank &&
         (expected.peer == no_rank || expected.peer == send->membership->rank) &&
         (expected.tag == no_tag || expected.tag == sent.tag);
}

}  // namespace

WaitGraph::WaitGraph(const ExecutionGraph& graph, std::span<const RankState> states) : graph_(graph), states_(states) {
  certain_.resize(states.size());
  possible_.resize(states.size());
  for (Rank rank = 0; rank < states.size(); ++rank) add_rank(rank);
}

void WaitGraph::add_rank(Rank rank) {
  const RankState& state = states_[rank];
  std::vector<std::pair<Digraph::Node, bool>> edges;
  RankCall delivered;
  for (const std::vector<RankCall>* calls : {&state.waits_in, &state.pending}) {
    for (const RankCall& call : *calls) {
      const bool is_certain = calls == &state.waits_in;
      // A message that may not hold the rank up, and may be for anyone, points nowhere.
      if (!is_certain && call.op.is_point_to_point() && call.shape().peer == no_rank) continue;
      const Digraph::Node node = node_of(call);
      if (!state.has_queue || call.call->state != CallState::open || !op(node).is_done_elsewhere) {
        edges.emplace_back(node, is_certain);
      } else if (!call.op.is_point_to_point()) {
        behind_.emplace(rank, call);
      } else if (is_certain) {
        delivered = call;
      }
    }
  }
  // The messages of a batch end together, so one that the peer has finished may be open for the sake of another.
  if (delivered && (edges.empty() || !edges.front().second)) behind_.emplace(rank, delivered);
  if (behind_.contains(rank) || state.not_reached || state.has_failed_card) return;
  for (const auto& [node, is_certain] : edges) {
    possible_.add_edge(rank, node);
    if (!is_certain) continue;
    certain_.add_edge(rank, node);
    ops_[node - states_.size()].waiting.push_back(rank);
  }
}

Digraph::Node WaitGraph::node_of(const RankCall& call) {
  const auto node = static_cast<Digraph::Node>(certain_.size());
  if (!call.op.is_point_to_point()) {
    const auto [known, is_new] = collective_nodes_.try_emplace(graph_.op_of(call), node);
    if (!is_new) return known->second;
  }
  std::vector<Rank>& awaited =
      ops_.emplace_back(call.op.is_point_to_point() ? message_op(call) : collective_op(call)).awaited;
  std::erase_if(awaited, [&](Rank rank) { return !is_rank(rank); });
  make_set(awaited);
  for (Digraph* waits : {&certain_, &possible_}) {
    waits->resize(node + 1);
    for (const Rank rank : awaited) waits->add_edge(node, rank);
  }
  return node;
}

UnfinishedOp WaitGraph::collective_op(const RankCall& call) const {
  const Job& job = graph_.job();
  const Communicator& comm = job.communicator(*call.membership);
  std::map<Stage, std::vector<Rank>> at;
  std::vector<Rank> without_data;
  for (const Rank rank : comm.members) {
    if (!is_rank(rank)) continue;
    (states_[rank].record == nullptr ? without_data : at[stage_in(states_[rank], call, job)]).push_back(rank);
  }
  UnfinishedOp op{.call = call, .awaited = at[Stage::launched], .not_launched = at[Stage::not_launched]};
  op.awaited.insert(op.awaited.end(), op.not_launched.begin(), op.not_launched.end());
  // An abort releases some ranks, and an op of unknown kind may let a root finish early, but hardly half of them.
  const bool needs_all = call.shape().kind == OpKind::unknown || synchronizes(call.shape(), Timing::completion);
  op.is_done_elsewhere = needs_all && op.not_launched.empty() && 2 * at[Stage::finished].size() >= comm.size();
  if (op.awaited.empty()) op.awaited = without_data;
  if (!op.awaited.empty()) return op;

  if (std::ranges::count(comm.members, no_rank) == 0) {
    op.all_entered = true;
    op.awaited = at[Stage::inside];
    return op;
  }
  // A member without a name has left no data, or has not yet called to make the communicator.
  op.is_guess = true;
  op.awaited = job.missing_ranks;
  for (const RankRecord& rank : job.ranks) {
    if (call.shape().kind == OpKind::comm_init && rank.membership(call.membership->comm) == nullptr) {
      op.awaited.push_back(rank.rank);
    }
  }
  return op;
}

UnfinishedOp WaitGraph::message_op(const RankCall& call) const {
  const Communicator& comm = graph_.job().communicator(*call.membership);
  if (call.shape().peer == no_rank) {
    // Ranks that have done their work are not waited for, unless nobody else is left.
    std::vector<Rank> others = comm.members;
    std::erase_if(others, [&](Rank rank) { return rank == call.rank->rank || !is_rank(rank); });
    std::vector<Rank> at_work = others;
    std::erase_if(at_work, [&](Rank rank) { return states_[rank].has_finished; });
    const bool has_one_free_peer = others.size() == 1 && states_[others.front()].waits_in.empty();
    return {.call = call,
            .awaited = at_work.empty() ? others : at_work,
            .is_guess = call.shape().kind == OpKind::batch_send_receive && !has_one_free_peer};
  }
  const Rank peer = comm.global_rank(call.shape().peer);
  if (!is_rank(peer)) return {.call = call, .awaited = graph_.job().missing_ranks, .is_guess = true};

  const RankCall counterpart = graph_.counterpart_of(call);
  const auto is_other_end = [&](const RankCall& other) { return could_pair(call, other); };
  // The messages of a batch end together. Without their order, nothing tells which of them the peers have served.
  const auto is_for_another = [&](const RankCall& other) { return other.shape().peer != call.shape().peer; };
  const bool may_be_served =
      call.call->pair_number == 0 && std::ranges::any_of(states_[call.rank->rank].waits_in, is_for_another);
  return {.call = call,
          .awaited = {peer},
          .not_launched = graph_.is_unanswered(call) ? std::vector{peer} : std::vector<Rank>(),
          .all_entered = std::ranges::any_of(states_[peer].waits_in, is_other_end),
          .is_guess = may_be_served,
          .is_done_elsewhere = counterpart && counterpart.call->is_complete() && call.shape().tag == no_tag &&
                               counterpart.shape().tag == no_tag};
}

}  // namespace hccl_diag::collectives::hang
