#include "actors/cards/poller.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hccl_diag::cards {

void Poller::on(Release release) {
  poll();
  has_ended_ = has_ended_ || release.is_last;
  queues_.for_each([&](StreamQueue& queue) {
    if (!has_ended_ && release.comm.value_or(queue.comm) == queue.comm &&
        release.stream.value_or(queue.stream) == queue.stream &&
        release.context.value_or(queue.context) == queue.context &&
        release.device.value_or(queue.device) == queue.device) {
      forget(queue);
    }
  });
  release.done.set_value();
}

void Poller::on(Probe /*probe*/) {
  poll();
  queues_.for_each([&](StreamQueue& queue) {
    Polled& polled = polled_[&queue];
    if (has_ended_ || polled.has_failed || polled.is_released || polled.last_completed == nullptr) return;
    enter_context(queue);
    std::uint32_t is_complete = 0;
    const std::int32_t error = runtime_.query(polled.last_completed, &is_complete);
    if (error != 0) give_up(queue, polled, polled.last_comm, error);
  });
}

// A caller that found the flag clear had queued its watch before it was set, so one more poll finds that watch.
runtime::TimePoint Poller::tick(runtime::TimePoint now) {
  if (has_ended_) return runtime::never;
  if (now < next_poll_) return next_poll_;
  next_poll_ = now + interval;
  const bool was_parked = is_parked_;
  if (poll()) {
    last_busy_ = now;
    is_parked_ = false;
  } else if (was_parked) {
    return runtime::never;
  } else if (now - last_busy_ >= quiet_before_parking) {
    is_parked_ = true;
  }
  return next_poll_;
}

bool Poller::poll() {
  if (has_ended_) return false;
  bool is_busy = false;
  queues_.for_each([&](StreamQueue& queue) {
    Polled& polled = polled_[&queue];
    if (polled.is_released) return forget(queue);
    take_watches(queue, polled);
    if (polled.watches.empty() || polled.has_failed) return;
    // Otherwise a query could count as a forbidden call while another thread captures a graph.
    std::uint32_t relaxed_mode = 2;
    if (!is_busy && runtime_.exchange_capture_mode != nullptr) runtime_.exchange_capture_mode(&relaxed_mode);
    is_busy = true;
    poll_stream(queue, polled);
  });
  links_.after_poll();
  return is_busy;
}

void Poller::take_watches(StreamQueue& queue, Polled& polled) const {
  for (Watch watch; queue.watches.try_receive(watch);) {
    // This event will not be queried, so its ops are released. Otherwise the card would seem not to have reached them.
    if (polled.has_failed && watch.stage == CardStage::ended) release_ops(watch);
    if (watch.use == Watch::Use::spare) {
      const auto has_its_event = [&](const Watch& older) { return older.event == watch.event; };
      const auto older = std::find_if(polled.watches.rbegin(), polled.watches.rend(), has_its_event);
      if (older != polled.watches.rend()) {
        if (older->stage == CardStage::ended) release_ops(*older);
        polled.watches.erase(std::next(older).base());
      }
    }
    polled.watches.push_back(std::move(watch));
  }
}

// A stream finishes its work in order, so a stalled one costs a single query.
void Poller::poll_stream(StreamQueue& queue, Polled& polled) {
  enter_context(queue);
  for (; !polled.watches.empty(); polled.watches.pop_front()) {
    const Watch& watch = polled.watches.front();
    const Time asked = links_.now();
    std::uint32_t is_complete = 0;
    if (const std::int32_t error = runtime_.query(watch.event, &is_complete))
      return give_up(queue, polled, watch.op.comm, error);
    if (watch.use != Watch::Use::refused) {
      if (is_complete == 0) {
        polled.not_before = asked;
        return;
      }
      polled.last_completed = watch.event;
      polled.last_comm = watch.op.comm;
      const CardTime time = time_of(watch, queue, polled);
      links_.report(watch.op, time);
      for (const FollowedOp& op : watch.more_ops) links_.report(op, time);
    }
    if (watch.use != Watch::Use::spare && watch.event != polled.reference) queue.freer.try_send(watch.event);
  }
}

// Each query on a failed card would log an error, so none of its streams is asked again.
void Poller::give_up(StreamQueue& queue, Polled& polled, void* comm, std::int32_t error) {
  constexpr std::int32_t event_is_in_a_capture = 107028;
  queues_.set_stopped(true);
  polled.has_failed = true;
  if (error == event_is_in_a_capture) {
    links_.note(comm, CardNoteKind::stopped, error);
    for (const Watch& watch : polled.watches) {
      if (watch.stage == CardStage::ended) release_ops(watch);
    }
    return;
  }
  links_.note(comm, CardNoteKind::fault, error);
  queues_.for_each([&](StreamQueue& other) {
    if (&other == &queue || other.context != queue.context || other.device != queue.device) return;
    take_watches(other, polled_[&other]);
    polled_[&other].has_failed = true;
  });
}

CardTime Poller::time_of(const Watch& watch, StreamQueue& queue, Polled& polled) {
  CardTime time{.time = links_.now(),
                .not_before = std::exchange(polled.not_before, 0),
                .stream = watch.stream,
                .stage = watch.stage};
  // A spare may have been recorded again since, and would then tell a later op's time.
  if (watch.use == Watch::Use::spare) return time;

  if (std::uint64_t microseconds = 0; runtime_.timestamp != nullptr) {
    if (runtime_.timestamp(watch.event, &microseconds) == 0) {
      // Two contexts of one card share its clock.
      std::uint32_t& clock =
          card_clocks_[{queue.device, runtime_.get_device != nullptr ? nullptr : queue.context.load()}];
      if (clock == 0) clock = ++last_clock_;
      time.clock = clock;
      time.card_ns = microseconds * 1000;
      return time;
    }
    runtime_.timestamp = nullptr;
  }
  if (runtime_.elapsed != nullptr) time_by_reference(watch.event, queue, polled);
  if (runtime_.elapsed != nullptr) {
    time.clock = polled.clock;
    time.card_ns = polled.reference_ns;
  } else if (!std::exchange(told_of_no_times_, true)) {
    links_.note(watch.op.comm, CardNoteKind::no_timestamps, 0);
  }
  return time;
}

// Without timestamps, each stream is a clock of its own, which starts at its first event.
void Poller::time_by_reference(CardEvent event, StreamQueue& queue, Polled& polled) {
  float milliseconds = 0;
  if (polled.reference == nullptr) {
    polled.clock = ++last_clock_;
  } else if (runtime_.elapsed(&milliseconds, polled.reference, event) != 0) {
    runtime_.elapsed = nullptr;
    return;
  } else {
    polled.reference_ns += static_cast<std::uint64_t>(std::llround(static_cast<double>(milliseconds) * 1e6));
    queue.freer.try_send(polled.reference);
  }
  polled.reference = event;
}

void Poller::release_ops(const Watch& watch) const {
  links_.release(watch.op);
  for (const FollowedOp& op : watch.more_ops) links_.release(op);
}

void Poller::forget(StreamQueue& queue) {
  Polled& polled = polled_[&queue];
  // The thread that has this queue is inside the runtime, and the events must outlast that call.
  if (queue.is_taken.exchange(true)) {
    polled.is_released = true;
    return;
  }
  take_watches(queue, polled);
  for (const Watch& watch : polled.watches) {
    if (watch.use != Watch::Use::spare) queue.freer.try_send(watch.event);
  }
  if (polled.reference != nullptr) queue.freer.try_send(polled.reference);
  // After a release the job goes on to destroy what the events depend on, so a late attempt only abandons them.
  const bool is_late = polled.is_released;
  polled_.erase(&queue);
  if (!is_late) enter_context(queue);
  queues_.recycle(queue, !is_late);
}

void Poller::enter_context(const StreamQueue& queue) const {
  if (queue.context != nullptr && runtime_.set_context != nullptr) runtime_.set_context(queue.context);
}

}  // namespace hccl_diag::cards
