#include "actors/comm_tracker.hpp"

#include <cstring>

namespace hccl_diag::actors {

using Caching = PendingTasks::Caching;

void CommTracker::track(Batch& batch) {
  batch.events.clear();
  batch.records.clear();
  Calls::for_each(batch.slots, [&]<class Call>(const Call& call, std::string_view payload) {
    if constexpr (std::is_same_v<Call, CcuDetailAdded>) {
      CcuDetail detail;
      std::memcpy(static_cast<void*>(&detail), payload.data(), sizeof detail);
      on(detail, batch);
    } else if constexpr (requires { on(call, batch); }) {
      on(call, batch);
    } else {
      capture(CaptureLevel::ops, call, batch);
    }
  });
}

void CommTracker::on(const OpBegun& call, Batch& out) {
  const Op op = call.op(stamp_);
  stamp_.op = op.id;
  capture(CaptureLevel::ops, op, out);
  if (!call.registered) return;
  reset_if_details_began();
  stamp_.registered = RegisteredOp::of(op);
}

[[gnu::always_inline]] inline void CommTracker::on(const TaskAdded& call, Batch& out) {
  if (stamp_.switches.capture >= CaptureLevel::tasks) out.events.emplace_back(call.task(stamp_.op));
  if (profiled_) make_pending(call.end, out) = call.task(stamp_.op);
}

void CommTracker::on(const CcuDetail& detail, Batch& out) {
  capture(CaptureLevel::tasks, detail, out);
  pending_.add(detail);
}

void CommTracker::on(const KernelLaunched& call, Batch& out) {
  const bool on_aicpu = call.type == TaskType::aicpu_kernel;
  if (on_aicpu) {
    report_node(
        {.begin = call.begin, .end = call.end, .thread = stamp_.thread, .cached = stamp_.registered.is_part_of_graph()},
        {.kernel = call.name, .is_kernel = true}, out);
  }
  if (!call.has_ids) return;
  const Task task{.op = stamp_.op,
                  .begin = call.begin,
                  .end = call.end,
                  .stream = call.stream,
                  .id = call.task,
                  .name = call.name,
                  .type = call.type,
                  .main_stream = !on_aicpu};
  capture(CaptureLevel::tasks, task, out);
  if (profiled_) make_pending(call.end, out) = task;
  if (on_aicpu) kernel_task_ = call.task;
}

void CommTracker::on(const OpReported& call, Batch& out) {
  const RegisteredOp& op = stamp_.registered;
  const bool cached = op.is_part_of_graph();
  drain(stamp_.thread, call.end, cached ? Caching::all : Caching::none, out);
  report_op(
      {.begin = call.begin, .end = call.end, .thread = stamp_.thread, .cached = cached, .host_call = op.is_host_call()},
      out);
}

void CommTracker::on(const PartReported& call, Batch& out) {
  switch (call.part) {
    case PartReported::Part::tasks:
      return drain(call.thread, call.end, call.cached ? Caching::all : Caching::none, out);
    case PartReported::Part::op:
      return report_op(call, out);
    case PartReported::Part::kernel:
      return report_node(call, {.kernel = call.name, .is_kernel = true}, out);
    case PartReported::Part::reset:
      return reset_if_details_began();
  }
}

// HCCL keeps a group for later only when it cannot send it now.
void CommTracker::on(const Mc2Group& group, Batch& out) {
  capture(CaptureLevel::ops, group, out);
  report(Switches::api, stamp_.thread, !stamp_.switches.has(Switches::api), group, out);
}

void CommTracker::on(const Destroyed& call, Batch& out) { drain(stamp_.thread, call.time, Caching::none, out); }

template <class Happening>
void CommTracker::capture(CaptureLevel level, const Happening& event, Batch& out) const {
  if (stamp_.switches.capture >= level) out.events.emplace_back(std::in_place_type<Happening>, event);
}

[[gnu::always_inline]] inline Task& CommTracker::make_pending(Time now, Batch& out) {
  if (pending_.is_full()) drain(stamp_.thread, now, Caching::by_own_op, out);
  return pending_.add(stamp_.registered, kernel_task_);
}

// Tasks left over from before details were switched on belong to ops that msprof never saw.
void CommTracker::reset_if_details_began() {
  const Switches switches = stamp_.switches;
  if (!switches.has(Switches::details) || details_epoch_of_reset_ == switches.details_epoch) return;
  details_epoch_of_reset_ = switches.details_epoch;
  pending_.discard();
}

void CommTracker::drain(ThreadId thread, Time now, Caching caching, Batch& out) {
  pending_.drain({stamp_.switches, thread, now, caching}, out.records);
}

void CommTracker::report_op(const PartReported& call, Batch& out) const {
  const RegisteredOp& op = stamp_.registered;
  if (!op.id) return;
  capture(CaptureLevel::ops, OpMark{op.id, call.end, stamp_.thread, Mark::launched}, out);

  const Launched what{.kind = op.kind, .engine = op.engine};
  report(Switches::api, call.thread, call.cached, OpInfo{call.end, op.count, op.data_type}, out);
  if (call.host_call) {
    // HCCL caches this one only while it is being sent.
    report(Switches::api, call.thread, call.cached && stamp_.switches.has(Switches::api),
           LaunchSpan{call.begin, call.end, what, LaunchSpan::Layer::acl}, out);
    report_node(call, what, out);
  }
  if (table_ == SwitchTable::documented) {
    report(Switches::op_spans, call.thread, call.cached,
           LaunchSpan{call.begin, call.end, what, LaunchSpan::Layer::hccl}, out);
  }
}

void CommTracker::report_node(const PartReported& node, const Launched& what, Batch& out) const {
  report(Switches::api, node.thread, node.cached, LaunchSpan{node.begin, node.end, what, LaunchSpan::Layer::node}, out);
  report(Switches::details, node.thread, node.cached, NodeInfo{node.end, what}, out);
}

template <class Content>
void CommTracker::report(Switches::Group group, ThreadId thread, bool cache, const Content& content, Batch& out) const {
  const bool send = stamp_.switches.has(group);
  if (profiled_ && (send || cache)) {
    out.records.emplace_back(ProfilerRecord::Routing{thread, stamp_.switches.epoch, send, cache}, content);
  }
}

}  // namespace hccl_diag::actors
