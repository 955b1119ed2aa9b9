#include "formats/profiler_trace/messages.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace hccl_diag::collectives::profiler_trace {
namespace {

enum MessageLack : std::uint32_t { lacks_peers = 1, lacks_agreement = 2 };

struct MessageEnd {
  const TracedCall* call;
  std::uint32_t* pair_number;
};

struct Direction {
  std::vector<MessageEnd> sends;
  std::vector<MessageEnd> receives;
};

Rank peer_of(const Arguments& call, Rank self, std::span<const Rank> members) {
  if (members.size() == 2) return 1 - self;
  if (!call.is_peer_global) return call.peer < members.size() ? call.peer : no_rank;
  const auto found = std::ranges::find(members, call.peer);
  return found == members.end() ? no_rank : static_cast<Rank>(found - members.begin());
}

/// Tags let messages overtake each other, so sizes are compared tag by tag.
bool ends_agree(const Direction& direction) {
  const auto sizes_by_tag = [](const std::vector<MessageEnd>& ends) {
    std::map<std::int32_t, std::vector<std::uint64_t>> sizes;
    for (const MessageEnd& end : ends) sizes[end.call->arguments.tag].push_back(end.call->arguments.elements);
    return sizes;
  };
  return sizes_by_tag(direction.sends) == sizes_by_tag(direction.receives);
}

}  // namespace

std::uint32_t pair_messages(std::span<MessageSequence* const> ranks, std::span<const Rank> members) {
  std::uint32_t lacks = 0;
  std::map<std::pair<Rank, Rank>, Direction> directions;
  std::set<Rank> present;
  for (MessageSequence* rank : ranks) {
    present.insert(rank->position);
    rank->pair_numbers.assign(rank->calls.size(), 0);
    for (const TracedCall* call : rank->calls) {
      const MessageEnd end{call, &rank->pair_numbers[rank->peers.size()]};
      const Rank peer = rank->peers.emplace_back(peer_of(call->arguments, rank->position, members));
      if (peer == no_rank) {
        lacks |= lacks_peers;
      } else if (call->arguments.kind == OpKind::send) {
        directions[{rank->position, peer}].sends.push_back(end);
      } else if (call->arguments.kind == OpKind::receive) {
        directions[{peer, rank->position}].receives.push_back(end);
      }
    }
  }
  for (const auto& [ends, direction] : directions) {
    if (present.contains(ends.first) && present.contains(ends.second) && !ends_agree(direction)) {
      lacks |= lacks_agreement;
      continue;
    }
    for (const std::vector<MessageEnd>* side : {&direction.sends, &direction.receives}) {
      std::uint32_t number = 0;
      for (const MessageEnd& end : *side) *end.pair_number = ++number;
    }
  }
  return lacks;
}

void describe_message_lacks(std::uint32_t lacks, std::vector<std::string>& notes) {
  if ((lacks & lacks_peers) != 0) {
    notes.emplace_back(
        "Some sends and receives name no peer, so whom they waited for is unknown. Gloo's have one only with "
        "record_shapes=True, and a batch has none.");
  }
  if ((lacks & lacks_agreement) != 0) {
    notes.emplace_back(
        "Some sends and receives are not paired, because their two ranks disagree on their number or sizes.");
  }
}

}  // namespace hccl_diag::collectives::profiler_trace
