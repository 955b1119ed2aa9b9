#include "analysis/hang/roster.hpp"

#include <algorithm>

namespace hccl_diag::collectives::hang {

Rank Roster::peer_of(const RankCall& call) const {
  return job_.communicator(*call.membership).global_rank(call.shape().peer);
}

const Roster::Channels& Roster::channels_of(const RankRecord& rank, const Membership& member) const {
  const auto [entry, is_new] = channels_.try_emplace(&member);
  if (is_new) {
    for (const Call& call : member.point_to_point) {
      const Shape& shape = rank.shape_of(call);
      if (call.pair_number != 0) entry->second[{shape.kind, shape.peer}].push_back(&call);
    }
    for (auto& [channel, calls] : entry->second) std::ranges::sort(calls, {}, &Call::pair_number);
  }
  return entry->second;
}

Counterpart Roster::counterpart_of(const RankCall& call) const {
  using enum Counterpart::Status;
  const OpKind kind = call.shape().kind;
  const RankRecord* peer = job_.find_rank(peer_of(call));
  if (peer == nullptr || call.call->pair_number == 0 || (kind != OpKind::send && kind != OpKind::receive)) return {};
  const Membership* member = peer->membership(call.membership->comm);
  if (member == nullptr) return {call.membership->progress.destroyed ? unknown : not_begun};

  const Channels& channels = channels_of(*peer, *member);
  const auto channel = channels.find({kind == OpKind::send ? OpKind::receive : OpKind::send, call.membership->rank});
  if (channel == channels.end()) {
    const bool holds_all = member->point_to_point.size() == member->progress.point_to_point;
    return {holds_all ? not_begun : unknown};
  }
  const auto found = std::ranges::lower_bound(channel->second, call.call->pair_number, {}, &Call::pair_number);
  if (found == channel->second.end()) return {not_begun};
  if ((*found)->pair_number != call.call->pair_number) return {begun};
  return {begun, {{member, *found, OpId::point_to_point((*found)->number)}, peer}};
}

CallName Roster::name_of(const RankCall& call) const {
  return {.communicator = job_.communicator(*call.membership).name,
          .kind = call.shape().kind,
          .number = call.call->number,
          .peer = peer_of(call),
          .state = call.call->state};
}

void make_set(std::vector<Rank>& ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
}

}  // namespace hccl_diag::collectives::hang
