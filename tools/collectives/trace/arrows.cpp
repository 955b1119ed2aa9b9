#include "collectives/trace/arrows.hpp"

#include <algorithm>
#include <tuple>

namespace hccl_diag::collectives {
namespace {

bool awaits_notification(TaskType type) { return type == TaskType::notify_wait || type == TaskType::dpu_notify_wait; }

bool sends_notification(TaskType type) {
  using enum TaskType;
  return type == notify_record || type == send_notify || type == write_with_notify ||
         type == write_reduce_with_notify || type == dpu_inline_write || type == dpu_write_with_notify;
}

}  // namespace

void Arrows::add(const Membership& member, const Task& task, const Placement& place) {
  const bool is_head = awaits_notification(task.type);
  if (!is_head && !sends_notification(task.type)) return;
  OpId turn = task.op;
  if (turn.is_point_to_point()) {
    const Call* call = member.find(task.op);
    turn = OpId::point_to_point(call == nullptr ? 0 : call->pair_number);
  }
  const Rank to = is_head || task.peer == no_rank ? member.rank : task.peer;
  notifications_.push_back({member.comm, to, turn.token, task.notify, is_head, place, task.peer == no_rank});
}

void Arrows::add(const Membership& member, const Call& call, const Shape& shape, const Placement& place) {
  const bool is_head = shape.kind == OpKind::receive;
  if ((!is_head && shape.kind != OpKind::send) || call.pair_number == 0) return;
  if (is_head && !call.is_complete()) return;
  const auto [from, to] = is_head ? std::pair(shape.peer, member.rank) : std::pair(member.rank, shape.peer);
  const std::uint64_t channel = std::uint64_t{from} << 32 | static_cast<std::uint32_t>(shape.tag);
  messages_.push_back({member.comm, to, call.pair_number, channel, is_head, place});
}

void Arrows::join(std::vector<End>& ends, std::string_view name, TraceWriter& trace) {
  const auto key = [](const End& end) { return std::tie(end.comm, end.to, end.turn, end.channel); };
  std::ranges::sort(ends, {}, [&](const End& end) {
    return std::tuple_cat(key(end), std::tie(end.is_head, end.place.begin, end.place.process));
  });
  const auto point = [&](FlowPoint which, const Placement& place, std::int64_t time) {
    trace.flow(which, drawn_,
               {.name = name, .process = place.process, .thread = place.lane, .time = time, .category = name});
  };

  std::vector<End> unmatched;
  for (auto tail = ends.begin(); tail != ends.end();) {
    const auto last = std::find_if(tail, ends.end(), [&](const End& end) { return key(end) != key(*tail); });
    const auto heads = std::find_if(tail, last, [](const End& end) { return end.is_head; });
    auto head = heads;
    for (; tail != heads && head != last; ++tail, ++head) {
      ++drawn_;
      point(FlowPoint::start, tail->place, tail->place.begin);
      point(FlowPoint::finish, head->place, head->place.end - 1);
    }
    unmatched.insert(unmatched.end(), tail, heads);
    unmatched.insert(unmatched.end(), head, last);
    tail = last;
  }
  ends = std::move(unmatched);
}

std::uint64_t Arrows::draw(TraceWriter& trace) {
  join(messages_, "Message", trace);
  join(notifications_, "Notify", trace);

  // A library may name no peer, and leave the pairing to the notification's id alone.
  std::erase_if(notifications_, [](const End& end) { return !end.is_head && !end.names_no_peer; });
  for (End& end : notifications_) end.to = no_rank;
  join(notifications_, "Notify", trace);
  return drawn_;
}

}  // namespace hccl_diag::collectives
