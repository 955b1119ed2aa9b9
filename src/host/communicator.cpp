#include "host/communicator.hpp"

#include "host/clock.hpp"

namespace hccl_diag::api {

constinit const actors::SwitchWord Communicator::all_off{};

// Until `handle_` is set, a caller with a stale handle reads nothing but the lane.
void Communicator::open(const Opening& opening) {
  if (opening.has_lane) lane_.open(opening.pipeline->intake(), opening.info);
  const runtime::Lane::Hold hold = lane_.hold(0);
  switches_ = opening.pipeline == nullptr ? &all_off : &opening.pipeline->switches();
  posted_ = {};
  task_thread_ = nullptr;
  latest_op_ = {};
  registered_ = {};
  profiled_ = opening.info->profiled;
  legacy_ = opening.legacy;
  ring_ = opening.ring;
  numbering_.restart(opening.info->size);
  loss_ = opening.loss;
  dpu_tasks_ = opening.dpu_tasks;
  dpu_stream_ = opening.dpu_stream;
  rank_ = opening.info->rank;
  rank_count_ = opening.info->size;
  handle_ = opening.handle;
}

capture::CommRing Communicator::close() {
  const Time time = now();
  handle_ = this;
  capture::CommRing ring;
  if (runtime::Lane::Hold hold = lane_.hold_to_close()) {
    if (profiled_ && hold.has_room()) Call(*this, hold, this_thread_id()).post(actors::Destroyed{time});
    ring = std::exchange(ring_, {});
  }
  lane_.close();
  return ring;
}

void Communicator::abandon() {
  lane_.abandon();
  switches_ = &all_off;
  profiled_ = false;
  abandoned_ = true;
  ring_ = {};
  loss_ = nullptr;
}

const actors::Stamp& Communicator::restamp(ThreadId thread, Switches switches, OpId op) {
  posted_ = {switches, op, registered_, thread, posted_.stream};
  const bool tasks_are_wanted = profiled_ || switches.capture >= CaptureLevel::tasks;
  task_thread_ = tasks_are_wanted && op == latest_op_ ? __builtin_thread_pointer() : nullptr;
  return posted_;
}

void Communicator::count_drop(bool lane_is_held) {
  const std::uint64_t total = lane_.count_drop();
  if (lane_is_held) ring_.set_dropped_calls(total);
  if (LossCounters* loss = loss_) ++loss->dropped_calls;
}

}  // namespace hccl_diag::api
