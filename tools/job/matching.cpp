#include "job/matching.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace hccl_diag::collectives {
namespace {

using MessageVisitor = std::function<void(const OpMember&, const OpMember&)>;

/// The sends from one rank to another, and that rank's receives.
struct Channel {
  std::vector<OpMember> sends;
  std::vector<OpMember> receives;
};

bool tags_agree(const OpMember& send, const OpMember& receive) {
  return send.shape->tag == receive.shape->tag || receive.shape->tag == no_tag;
}

std::uint32_t pair_number(const OpMember& end) { return end.call->pair_number; }

/// Whether calls in the order of their pair numbers are all that their rank had made by then.
bool is_unbroken(const std::vector<OpMember>& calls) {
  const auto skips = [](const OpMember& a, const OpMember& b) { return pair_number(b) > pair_number(a) + 1; };
  return (calls.empty() || pair_number(calls.front()) == 1) && std::ranges::adjacent_find(calls, skips) == calls.end();
}

/// MPI's rule: each receive takes the earliest send with its tag that is still free. One that names no tag takes any.
void match_in_order(const Channel& channel, const MessageVisitor& visit) {
  using SendIterator = std::vector<OpMember>::const_iterator;
  // The unmatched sends of each tag. No queue is empty.
  std::map<std::int32_t, std::deque<SendIterator>> passed_over;
  SendIterator next = channel.sends.begin();
  for (const OpMember& receive : channel.receives) {
    const auto queue = receive.shape->tag != no_tag
                           ? passed_over.find(receive.shape->tag)
                           : std::ranges::min_element(passed_over, {}, [](auto& one) { return one.second.front(); });
    if (queue != passed_over.end()) {
      visit(*queue->second.front(), receive);
      queue->second.pop_front();
      if (queue->second.empty()) passed_over.erase(queue);
      continue;
    }
    for (; next != channel.sends.end() && !tags_agree(*next, receive); ++next) {
      passed_over[next->shape->tag].push_back(next);
    }
    if (next != channel.sends.end()) visit(*next++, receive);
  }
}

/// With calls missing, nothing says which sends were still free. So the n-th receive takes the n-th send, and only
/// those whose tags differ are matched in order.
void match_by_number(const Channel& channel, const MessageVisitor& visit) {
  Channel overtaken;
  auto send = channel.sends.begin();
  for (OpMember receive : channel.receives) {
    receive.is_guessed = receive.shape->tag != no_tag;
    while (send != channel.sends.end() && pair_number(*send) < pair_number(receive)) ++send;
    if (send == channel.sends.end()) break;
    if (pair_number(*send) != pair_number(receive)) continue;
    if (tags_agree(*send, receive)) {
      visit(*send, receive);
    } else {
      overtaken.sends.push_back(*send);
      overtaken.receives.push_back(receive);
    }
  }
  match_in_order(overtaken, visit);
}

void match_channel(Channel& channel, const MessageVisitor& visit) {
  bool is_whole = true;
  for (std::vector<OpMember>* calls : {&channel.sends, &channel.receives}) {
    if (!std::ranges::is_sorted(*calls, {}, pair_number)) std::ranges::stable_sort(*calls, {}, pair_number);
    is_whole = is_whole && is_unbroken(*calls);
    std::erase_if(*calls, [](const OpMember& end) { return end.call->state == CallState::cancelled; });
  }
  is_whole ? match_in_order(channel, visit) : match_by_number(channel, visit);
}

}  // namespace

bool synchronizes(const Shape& shape, Timing timing) {
  using enum OpKind;
  if (shape.kind == barrier || shape.kind == comm_split) return true;
  if (shape.kind == batch_send_receive) return timing == Timing::device;
  const bool all_to_all_ranks =
      shape.kind == all_reduce || shape.kind == all_gather || shape.kind == reduce_scatter || shape.kind == all_to_all;
  // A host may return at once from a call with no data. A profile may lack the sizes, but has only ops that ran.
  return all_to_all_ranks && (shape.bytes != 0 || timing == Timing::device);
}

void for_each_collective(std::span<const Participant> participants,
                         const std::function<void(std::span<const OpMember>)>& visit) {
  std::vector<std::span<const Call>> remaining;
  for (const Participant& participant : participants) remaining.emplace_back(participant.membership->collectives);
  std::vector<OpMember> op_members;
  for (;;) {
    std::uint64_t number = UINT64_MAX;
    for (const std::span<const Call> calls : remaining) {
      if (!calls.empty()) number = std::min(number, calls.front().number);
    }
    op_members.clear();
    for (std::size_t index = 0; index < remaining.size(); ++index) {
      std::span<const Call>& calls = remaining[index];
      if (calls.empty() || calls.front().number != number) continue;
      op_members.push_back({index, &calls.front(), &participants[index].rank->shape_of(calls.front())});
      calls = calls.subspan(1);
    }
    if (op_members.empty()) return;
    visit(op_members);
  }
}

void for_each_message(std::span<const Participant> participants, std::uint32_t comm_size, const MessageVisitor& visit) {
  std::map<std::pair<Rank, Rank>, Channel> channels;
  // The batches of the lower rank are listed as the sends.
  std::map<std::pair<Rank, Rank>, Channel> batches;
  for (std::size_t index = 0; index < participants.size(); ++index) {
    const Rank self = participants[index].membership->rank;
    for (const Call& call : participants[index].membership->point_to_point) {
      const Shape& shape = participants[index].rank->shape_of(call);
      const OpMember end{index, &call, &shape};
      if (shape.kind == OpKind::batch_send_receive) {
        const Rank peer = comm_size == 2 && self < 2 ? 1 - self : shape.peer;
        Channel& channel = batches[std::minmax(self, peer)];
        (self < peer ? channel.sends : channel.receives).push_back(end);
      } else if (call.pair_number != 0 && shape.kind == OpKind::send) {
        channels[{self, shape.peer}].sends.push_back(end);
      } else if (call.pair_number != 0 && shape.kind == OpKind::receive) {
        channels[{shape.peer, self}].receives.push_back(end);
      }
    }
  }
  for (auto& [ranks, channel] : channels) match_channel(channel, visit);
  for (const auto& [ranks, channel] : batches) {
    if (channel.sends.size() != channel.receives.size()) continue;
    for (std::size_t index = 0; index < channel.sends.size(); ++index) {
      visit(channel.sends[index], channel.receives[index]);
    }
  }
}

}  // namespace hccl_diag::collectives
