#include "actors/runtime/intake.hpp"

#include <algorithm>

namespace hccl_diag::runtime {
namespace {

/// A backend may call back into us, and an actor that waited for the actors would wait in vain.
thread_local bool on_actor_thread = false;

}  // namespace

void Intake::Barrier::complete() const {
  station->flushes_done = flush;
  intake->announce();
}

bool Intake::flush() {
  const std::uint64_t asked = ++flushes_asked_;
  for (Station& station : stations_) station.doorbell.ring();
  return await([&] {
    return std::all_of(stations_.begin(), stations_.end(), [&](const Station& s) { return s.flushes_done >= asked; });
  });
}

bool Intake::await(const std::function<bool()>& is_done) {
  for (;;) {
    const std::uint32_t seen = announcements_.value();
    if (is_done()) return true;
    if (!may_wait()) return false;
    const TimePoint from = Clock::now();
    announcements_.wait(seen, longest_slice);
    stall_.note_wait(progress_, from, Clock::now());
  }
}

void Intake::announce() {
  ++progress_;
  announcements_.notify();
}

void Intake::mark_actor_thread() { on_actor_thread = true; }

bool Intake::is_actor_thread() { return on_actor_thread; }

bool Intake::wait_for_room(std::uint32_t seen) {
  if (options_.on_full == OnFull::drop || !may_wait()) return false;
  const TimePoint from = Clock::now();
  const bool on_budget = options_.on_full == OnFull::wait;
  const Duration slice = on_budget ? std::min(budget_.remaining(from), longest_slice) : longest_slice;
  if (slice == Duration::zero()) return false;

  room_news_.wait(seen, slice);
  const TimePoint to = Clock::now();
  stall_.note_wait(progress_, from, to);
  if (on_budget) budget_.note_wait(from, to);
  return true;
}

bool Intake::may_wait() const { return !on_actor_thread && !stall_.has_stalled(progress_); }

}  // namespace hccl_diag::runtime
