#include "actors/sampler.hpp"

#include <utility>

#include "support/beat.hpp"

namespace hccl_diag::actors {

void Sampler::on(ActiveThreads active) {
  for (const ThreadId thread : active.threads) {
    if (thread != 0) threads_.note_active(thread);
  }
  heard_of_ops_ = true;
}

void Sampler::on(Acknowledge acknowledge) {
  sample();
  reporter_.try_send(acknowledge);
}

runtime::TimePoint Sampler::tick(runtime::TimePoint now) {
  const runtime::Duration period = threads_.period();
  if (std::exchange(heard_of_ops_, false)) idle_from_ = now + std::max<runtime::Duration>(idle_after, 2 * period);
  if (now >= idle_from_ || threads_.empty()) return runtime::never;
  if (now >= due_) {
    sample();
    due_ = next_beat(now, period);
  }
  return due_;
}

void Sampler::sample() {
  Samples samples = threads_.sample();
  if (!samples.threads.empty()) reporter_.try_send(std::move(samples), room_for_batches);
}

void ThreadSpotter::deliver(const Delivery& delivery) {
  for (const Event& event : delivery.events) {
    if (const Op* op = std::get_if<Op>(&event)) note(op->thread);
    // Under torch_npu one thread launches, and the one that explains a late host is the one that waits for the card.
    if (const HostSpan* span = std::get_if<HostSpan>(&event)) note(span->thread);
  }
}

void ThreadSpotter::note(ThreadId thread) {
  for (ThreadId& place : active_.threads) {
    if (place == 0) place = thread;
    if (place == thread) return;
  }
}

void ThreadSpotter::flush() {
  constexpr std::size_t room_for_acknowledge = 1;
  if (active_.threads[0] != 0) sampler_.try_send(std::exchange(active_, {}), room_for_acknowledge);
}

Backend::TimePoint ThreadSpotter::tick(TimePoint /*now*/) {
  flush();
  return TimePoint::max();
}

}  // namespace hccl_diag::actors
