#include "export/trace/arrows.hpp"

#include <algorithm>
#include <tuple>

#include "job/matching.hpp"

namespace hccl_diag::collectives {
namespace {

bool awaits_notification(TaskType type) { return type == TaskType::notify_wait || type == TaskType::dpu_notify_wait; }

bool sends_notification(TaskType type) {
  using enum TaskType;
  return type == notify_record || type == send_notify || type == write_with_notify ||
         type == write_reduce_with_notify || type == dpu_inline_write || type == dpu_write_with_notify;
}

}  // namespace

void Arrows::add(const Membership& member, const Task& task, const DrawnSlice& slice) {
  const bool is_head = awaits_notification(task.type);
  if (!is_head && !sends_notification(task.type)) return;
  OpId op_key = task.op;
  if (op_key.is_point_to_point()) {
    const Call* call = member.find(task.op);
    op_key = OpId::point_to_point(call == nullptr ? 0 : call->pair_number);
  }
  const Rank to = is_head || task.peer == no_rank ? member.rank : task.peer;
  notifications_.push_back({member.comm, to, op_key.token, task.notify, is_head, slice, task.peer == no_rank});
}

void Arrows::add(const Call& call, const Shape& shape, const DrawnSlice& slice) {
  if (shape.kind == OpKind::send || (shape.kind == OpKind::receive && call.is_complete())) {
    message_ends_.emplace(&call, slice);
  }
}

void Arrows::draw_one(std::string_view name, const DrawnSlice& tail, const DrawnSlice& head, TraceWriter& trace) {
  const auto point = [&](FlowPoint which, const DrawnSlice& slice, std::int64_t time) {
    trace.flow(which, drawn_,
               {.name = name, .process = slice.process, .thread = slice.lane, .time = time, .category = name});
  };
  ++drawn_;
  point(FlowPoint::start, tail, tail.begin);
  point(FlowPoint::finish, head, head.end - 1);
}

void Arrows::join_messages(const Job& job, TraceWriter& trace) {
  const std::vector<std::vector<Participant>> participants = participants_by_communicator(job);
  for (std::size_t comm = 0; comm < participants.size(); ++comm) {
    for_each_message(participants[comm], job.communicators[comm].size(),
                     [&](const OpMember& send, const OpMember& receive) {
                       const auto tail = message_ends_.find(send.call);
                       const auto head = message_ends_.find(receive.call);
                       if (tail == message_ends_.end() || head == message_ends_.end()) return;
                       draw_one("Message", tail->second, head->second, trace);
                     });
  }
}

void Arrows::join_notifications(TraceWriter& trace) {
  std::vector<End>& ends = notifications_;
  const auto key = [](const End& end) { return std::tie(end.comm, end.to, end.op_key, end.notify); };
  std::ranges::sort(ends, {}, [&](const End& end) {
    return std::tuple_cat(key(end), std::tie(end.is_head, end.slice.begin, end.slice.process));
  });

  std::vector<End> unmatched;
  for (auto tail = ends.begin(); tail != ends.end();) {
    const auto last = std::find_if(tail, ends.end(), [&](const End& end) { return key(end) != key(*tail); });
    const auto heads = std::find_if(tail, last, [](const End& end) { return end.is_head; });
    auto head = heads;
    for (; tail != heads && head != last; ++tail, ++head) draw_one("Notify", tail->slice, head->slice, trace);
    unmatched.insert(unmatched.end(), tail, heads);
    unmatched.insert(unmatched.end(), head, last);
    tail = last;
  }
  ends = std::move(unmatched);
}

std::uint64_t Arrows::draw(const Job& job, TraceWriter& trace) {
  join_messages(job, trace);
  join_notifications(trace);

  // A library may name no peer, and leave the pairing to the notification's id alone.
  std::erase_if(notifications_, [](const End& end) { return !end.is_head && !end.names_no_peer; });
  for (End& end : notifications_) end.to = no_rank;
  join_notifications(trace);
  return drawn_;
}

}  // namespace hccl_diag::collectives
