#include "adapters/hccl/launch.hpp"

#include <utility>

#include "actors/runtime/faults.hpp"
#include "adapters/hccl/follower.hpp"
#include "events/op.hpp"

namespace hccl_diag::wrapper {

Launch::Launch(HcclComm owner, Stream stream, HcclDiagLaunchMode mode, Time begin) noexcept
    : owner_(owner), stream_(stream) {
  launch_.mode = mode;
  launch_.begin = begin;
  Follower* const follower = Follower::get();
  if (follower == nullptr || owner == nullptr) return;
  watch_.stream = follower->number_of(stream);
  launch_.stream = watch_.stream;
  if (const std::optional<cards::Graph> graph = follower->runtime().capture_of(stream)) {
    launch_.mode = HCCL_DIAG_LAUNCH_CAPTURED;
    graph_ = *graph;
  } else {
    launch_.follow_every = follower->every();
  }
}

void Launch::add(HcclComm comm, const HcclDiagOp& op) noexcept {
  hccl_diag_op_launch(comm, &op, &launch_);
  if (launch_.token == 0) return;
  Follower* const follower = Follower::find();
  if (follower != nullptr) follower->tell_what_is_missing(launch_.recorded_on);
  runtime::contain_faults([&] {
    if (follower != nullptr && graph_ != nullptr && !is_point_to_point(static_cast<OpKind>(op.kind))) {
      follower->graphs().add(graph_, comm);
    }
    const Begun begun{launch_.mode == HCCL_DIAG_LAUNCH_REPLAY ? launch_.recorded_on : comm, launch_.token};
    (first_.token == 0 ? first_ : others_.emplace_back()) = begun;
    if (launch_.is_followed == 0) return;
    (watch_.op.token == 0 ? watch_.op : watch_.more_ops.emplace_back()) = {launch_.recorded_on, launch_.token};
  });
}

void Launch::refuse_last(std::size_t count) noexcept {
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = HCCL_DIAG_FAILED;
  for (; count != 0; --count) {
    const Begun op = others_.empty() ? std::exchange(first_, {}) : others_.back();
    if (!others_.empty()) others_.pop_back();
    hccl_diag_op_end(op.comm, op.token, &end);
  }
}

// The poller gets this event at once, because the call may block: the first op of a kind waits for its peers.
void Launch::before_call() noexcept { record_event(CardStage::arrived); }

void Launch::after_call(bool succeeded) noexcept {
  if (!succeeded) return refuse_last(size());
  if (first_.token != 0) hccl_diag_op_mark(first_.comm, first_.token, HCCL_DIAG_LAUNCHED);
  for (const Begun& op : others_) hccl_diag_op_mark(op.comm, op.token, HCCL_DIAG_LAUNCHED);
  record_event(CardStage::ended);
}

void Launch::record_event(CardStage stage) noexcept {
  Follower* const follower = Follower::find();
  if (watch_.op.token == 0 || follower == nullptr) return;
  watch_.stage = stage;
  cards::StreamQueues::Recorded recorded;
  runtime::contain_faults([&] { recorded = follower->record(owner_, stream_, watch_); });
  if (recorded.is_spare) watch_.use = cards::Watch::Use::spare;
  if (recorded.is_watched) return;
  release_op(watch_.op);
  for (const cards::FollowedOp& op : watch_.more_ops) release_op(op);
  watch_.op = {};
}

}  // namespace hccl_diag::wrapper
