#include "analysis/hang/wait_graph.hpp"

#include <algorithm>

namespace hccl_diag::collectives::hang {
namespace {

/// Where a rank is with respect to one collective.
enum class Place : std::uint8_t {
  absent,
  held_up,  ///< It has launched the op, but is at work on something else.
  inside,
  past,
  unknown,
};

Place place_in(const Standing& standing, CommIndex comm, OpId op) {
  const Membership* member = standing.record->membership(comm);
  if (member == nullptr || member->progress.collectives < op.number()) return Place::absent;
  const Call* call = member->find(op);
  if (call == nullptr) {
    const auto next = std::ranges::lower_bound(member->collectives, op.number(), {}, &Call::number);
    const bool follows_open_call = next != member->collectives.begin() && (next - 1)->state == CallState::open;
    return standing.has_queue && follows_open_call ? Place::held_up : Place::past;
  }
  if (call->is_complete()) return Place::past;
  if (standing.is_held_by(call)) return Place::inside;
  if (call->state == CallState::open) return standing.has_finished ? Place::past : Place::held_up;
  const bool is_behind_another = !standing.held_by.empty() && standing.held_by.front().call->begin <= call->begin;
  return call->state == CallState::launch_only && is_behind_another ? Place::held_up : Place::unknown;
}

/// No rank can finish one of these before all have taken part.
bool needs_every_rank(const Shape& shape) {
  using enum OpKind;
  const OpKind kind = shape.kind;
  return kind == barrier || (shape.count != 0 && (kind == all_reduce || kind == all_gather || kind == reduce_scatter ||
                                                  kind == all_to_all));
}

bool is_answer_to(const RankCall& call, const RankCall& other) {
  if (other.membership->comm != call.membership->comm) return false;
  const auto [send, receive] = call.shape().kind == OpKind::send ? std::pair(&call, &other) : std::pair(&other, &call);
  const Shape& sent = send->shape();
  const Shape& expected = receive->shape();
  return sent.kind == OpKind::send && expected.kind == OpKind::receive && sent.peer == receive->membership->rank &&
         (expected.peer == no_rank || expected.peer == send->membership->rank) &&
         (expected.tag == no_tag || expected.tag == sent.tag);
}

}  // namespace

WaitGraph::WaitGraph(const Roster& roster, std::span<const Standing> standings)
    : roster_(roster), standings_(standings) {
  certain_.resize(standings.size());
  possible_.resize(standings.size());
  for (Rank rank = 0; rank < standings.size(); ++rank) add_rank(rank);
}

void WaitGraph::add_rank(Rank rank) {
  const Standing& standing = standings_[rank];
  std::vector<std::pair<Digraph::Node, bool>> ops;
  for (const std::vector<RankCall>* calls : {&standing.held_by, &standing.pending}) {
    for (const RankCall& call : *calls) {
      const bool holds = calls == &standing.held_by;
      // A message that may not hold the rank up, and may be for anyone, points nowhere.
      if (!holds && call.op.is_point_to_point() && call.shape().peer == no_rank) continue;
      ops.emplace_back(node_of(call), holds);
      if (standing.has_queue && call.call->state == CallState::open && blocker(ops.back().first).is_done_elsewhere) {
        behind_.emplace(rank, call);
        return;
      }
    }
  }
  for (const auto& [op, holds] : ops) {
    possible_.add_edge(rank, op);
    if (!holds) continue;
    certain_.add_edge(rank, op);
    blockers_[op - standings_.size()].waiting.push_back(rank);
  }
}

Digraph::Node WaitGraph::node_of(const RankCall& call) {
  const auto node = static_cast<Digraph::Node>(certain_.size());
  if (call.op.is_point_to_point()) {
    blockers_.push_back(message_blocker(call));
  } else {
    const auto [known, is_new] = collective_nodes_.try_emplace({call.membership->comm, call.call->number}, node);
    if (!is_new) return known->second;
    blockers_.push_back(collective_blocker(call));
  }
  std::erase_if(blockers_.back().awaited, [&](Rank rank) { return !is_rank(rank); });
  make_set(blockers_.back().awaited);
  for (Digraph* graph : {&certain_, &possible_}) {
    graph->resize(node + 1);
    for (const Rank rank : blockers_.back().awaited) graph->add_edge(node, rank);
  }
  return node;
}

/// Where the data does not say who a member is, it may be any rank that is missing.
std::vector<Rank> WaitGraph::unseen_members(const Communicator& comm) const {
  std::vector<Rank> unseen;
  std::ranges::copy_if(comm.members, std::back_inserter(unseen),
                       [&](Rank rank) { return is_rank(rank) && standings_[rank].record == nullptr; });
  if (std::ranges::count(comm.members, no_rank) != 0) {
    unseen.insert(unseen.end(), roster_.job().missing_ranks.begin(), roster_.job().missing_ranks.end());
  }
  return unseen;
}

Blocker WaitGraph::collective_blocker(const RankCall& call) const {
  const Communicator& comm = roster_.job().communicator(*call.membership);
  std::map<Place, std::vector<Rank>> at;
  for (const Rank rank : comm.members) {
    if (!is_rank(rank) || standings_[rank].record == nullptr) continue;
    at[place_in(standings_[rank], call.membership->comm, call.op)].push_back(rank);
  }
  Blocker blocker{.call = call, .awaited = at[Place::absent]};
  // An op of unknown kind may let a root finish early, but hardly half of its ranks.
  const bool took_every_rank =
      call.shape().kind == OpKind::unknown ? 2 * at[Place::past].size() >= comm.size() : needs_every_rank(call.shape());
  blocker.is_done_elsewhere = blocker.awaited.empty() && !at[Place::past].empty() && took_every_rank;
  blocker.awaited.insert(blocker.awaited.end(), at[Place::held_up].begin(), at[Place::held_up].end());
  if (blocker.awaited.empty()) blocker.awaited = unseen_members(comm);
  if (!blocker.awaited.empty() || std::ranges::count(comm.members, no_rank) != 0) return blocker;

  blocker.all_entered = true;
  const auto is_queued = [&](Rank rank) {
    return standings_[rank].record->membership(call.membership->comm)->find(call.op)->is_queued;
  };
  std::ranges::copy_if(at[Place::inside], std::back_inserter(blocker.awaited), is_queued);
  if (blocker.awaited.empty()) blocker.awaited = at[Place::inside];
  return blocker;
}

/// Those that have done their work are not waited for, unless nobody else is left.
std::vector<Rank> WaitGraph::possible_senders(const RankCall& call) const {
  std::vector<Rank> all = roster_.job().communicator(*call.membership).members;
  std::erase_if(all, [&](Rank rank) { return rank == call.rank->rank || !is_rank(rank); });
  std::vector<Rank> at_work = all;
  std::erase_if(at_work, [&](Rank rank) { return standings_[rank].has_finished; });
  return at_work.empty() ? all : at_work;
}

Blocker WaitGraph::message_blocker(const RankCall& call) const {
  if (call.shape().peer == no_rank) return {.call = call, .awaited = possible_senders(call)};
  const Rank peer = roster_.peer_of(call);
  if (!is_rank(peer)) return {.call = call, .awaited = roster_.job().missing_ranks};

  const RankCall counterpart = roster_.counterpart_of(call).call;
  return {.call = call,
          .awaited = {peer},
          .all_entered = std::ranges::any_of(standings_[peer].held_by,
                                             [&](const RankCall& other) { return is_answer_to(call, other); }),
          .is_done_elsewhere = counterpart && counterpart.call->is_complete() && call.shape().tag == no_tag &&
                               counterpart.shape().tag == no_tag};
}

}  // namespace hccl_diag::collectives::hang
