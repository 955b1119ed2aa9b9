#include "backends/capture/capture_backend.hpp"

#include <algorithm>

#include "support/beat.hpp"

namespace hccl_diag::capture {

CaptureBackend::CaptureBackend(const CaptureWriter::Options& options, LossCounters& loss, CrashRing* ring)
    : writer_(options, loss), anchor_(options.now), ring_(ring) {}

void CaptureBackend::obey(LevelControl control, std::function<void(CaptureLevel)> set_level) {
  control_ = std::move(control);
  set_level_ = std::move(set_level);
}

void CaptureBackend::deliver(const Delivery& delivery) {
  const CommId comm = delivery.comm->id;
  if (delivery.opened) writer_.open(delivery.comm);
  writer_.write(comm, delivery.events);
  writer_.set_dropped_calls(comm, delivery.dropped_calls);
  if (delivery.closed) writer_.close(comm);
}

void CaptureBackend::flush() {
  if (writer_.has_uncommitted()) commit();
}

Backend::TimePoint CaptureBackend::tick(TimePoint now) {
  // This comes before the first commit, so that a command given once the capture can be seen does not count as stale.
  const TimePoint level_due = follow_control(now);
  const auto commit_due = [this] { return writer_.has_uncommitted() ? earliest_commit_ : heartbeat_due_; };
  if (now >= commit_due()) {
    commit();
    earliest_commit_ = next_beat(now, writer_.is_remote() ? remote_commit_period : commit_period);
    heartbeat_due_ = now + heartbeat_period;
    sign_of_life_due_ = now + sign_of_life_period;
  } else if (now >= sign_of_life_due_) {
    note_alive();
    sign_of_life_due_ = now + sign_of_life_period;
  }
  return std::min({commit_due(), sign_of_life_due_, level_due});
}

void CaptureBackend::finish(const Exit& exit) {
  const bool marked = writer_.finish(exit);
  if (ring_ != nullptr && (marked || !has_written_)) ring_->remove_file();
}

Backend::TimePoint CaptureBackend::follow_control(TimePoint now) {
  if (!control_) return TimePoint::max();
  const CaptureLevel before = control_->level();
  control_->tick(now);
  if (const CaptureLevel level = control_->level(); level != before) {
    // The gap in the capture must cover every call that was left out.
    const Time before_switch = anchor_().ticks;
    set_level_(level);
    note_level({level < before ? before_switch : anchor_().ticks, level});
  }
  return control_->expiry();
}

void CaptureBackend::commit() {
  note_alive();
  has_written_ |= writer_.commit();
}

void CaptureBackend::note_alive() {
  if (ring_ != nullptr) ring_->note_alive(anchor_());
}

}  // namespace hccl_diag::capture
