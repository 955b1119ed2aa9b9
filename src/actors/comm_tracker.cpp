#include "actors/comm_tracker.hpp"

#include <cstring>

#include "backends/profapi/encoder.hpp"

namespace hccl_diag::actors {

using Caching = PendingTasks::Caching;

void CommTracker::track(Batch& batch) {
  begin_block(batch);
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

void CommTracker::on(const Stamp& stamp, Batch& out) {
  if (std::exchange(stamp_, stamp).switches.epoch != stamp.switches.epoch) known_ids_ = nullptr;
  note_context();
  begin_block(out);
}

void CommTracker::on(const OpBegun& call, Batch& out) {
  const Op op = call.op(stamp_);
  stamp_.op = op.id;
  capture(CaptureLevel::ops, op, out);
  if (!call.registered) return;
  reset_if_details_began();
  stamp_.registered = RegisteredOp::of(op);
  note_context();
}

[[gnu::always_inline]] inline void CommTracker::on(const TaskAdded& call, Batch& out) {
  if (stamp_.switches.capture >= CaptureLevel::tasks) out.events.emplace_back(call.task(stamp_.op));
  if (profiled_) make_pending(call, out);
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
  const PackedTask task{.begin = call.begin,
                        .end = call.end,
                        .stream = call.stream,
                        .id = call.task,
                        .type = call.type,
                        .flags = on_aicpu ? std::uint8_t{0} : PackedTask::on_main_stream,
                        .peer = no_rank};
  if (stamp_.switches.capture >= CaptureLevel::tasks) out.events.emplace_back(task.task(stamp_.op, call.name));
  if (profiled_) make_pending(task, out);
  if (!on_aicpu) return;
  kernel_task_ = call.task;
  note_context();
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

void CommTracker::begin_block(Batch& out) {
  if (!profiled_) return;
  if (!known_ids_) known_ids_ = std::make_shared<profapi::KnownIds>();
  if (out.records.back().known_ids() == known_ids_.get()) return;
  if (!out.records.back().empty()) out.records.emplace_back();
  out.records.back().reset(stamp_.switches.epoch, known_ids_);
}

[[gnu::always_inline]] inline void CommTracker::make_pending(const PackedTask& task, Batch& out) {
  if (pending_.is_full()) [[unlikely]] {
    drain(stamp_.thread, task.end, Caching::by_own_op, out);
  }
  pending_.add(task);
}

void CommTracker::note_context() {
  if (profiled_) pending_.set_context(stamp_.registered, kernel_task_);
}

// Tasks left over from before details were switched on belong to ops that msprof never saw.
void CommTracker::reset_if_details_began() {
  const Switches switches = stamp_.switches;
  if (!switches.has(Switches::details) || details_epoch_of_reset_ == switches.details_epoch) return;
  details_epoch_of_reset_ = switches.details_epoch;
  pending_.discard();
}

void CommTracker::drain(ThreadId thread, Time now, Caching caching, Batch& out) {
  pending_.drain({stamp_.switches, thread, now, caching}, out.comm(), out.records.back());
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
[[gnu::always_inline]] inline void CommTracker::report(Switches::Group group, ThreadId thread, bool cache,
                                                       const Content& content, Batch& out) const {
  if (!profiled_) return;
  profapi::RecordBlock& block = out.records.back();
  if (stamp_.switches.has(group)) profapi::Encoder(out.comm(), thread, block).encode(content);
  if (cache) [[unlikely]] {
    block.to_cache().emplace_back(thread, content);
  }
}

}  // namespace hccl_diag::actors
