#include "actors/disk/write_queue.hpp"

#include <new>

namespace hccl_diag::actors {
namespace {

std::uint64_t bytes_of(const QueuedWrite& write) {
  if (const auto* queued = std::get_if<QueuedEvents>(&write)) {
    return sizeof write + std::span(queued->events).size_bytes();
  }
  const auto& samples = std::get<Samples>(write);
  return sizeof write + std::span(samples.threads).size_bytes() + std::span(samples.counters).size_bytes();
}

}  // namespace

bool WriteQueue::add(const Delivery& delivery) {
  const bool fits = !is_full();
  const bool opens = delivery.opened || unopened_.erase(delivery.comm->id) != 0;
  if (fits || (delivery.closed && !opens)) {
    const std::span<const Event> events = fits ? delivery.events : std::span<const Event>();
    push(QueuedEvents{delivery.comm, opens, delivery.closed, delivery.dropped_calls, {events.begin(), events.end()}});
  } else if (opens && !delivery.closed) {
    unopened_.insert(delivery.comm->id);
  }
  return fits;
}

void WriteQueue::add(const Samples& samples) {
  if (!is_full()) push(samples);
}

void WriteQueue::push(QueuedWrite write) {
  const std::uint64_t bytes = bytes_of(write);
  bytes_added_ += bytes;  // This comes first, so that no more is ever taken than was added.
  if (queue_.enqueue(producer_, std::move(write))) return;
  bytes_added_ -= bytes;
  throw std::bad_alloc();
}

bool WriteQueue::try_take(QueuedWrite& write) {
  if (!queue_.try_dequeue_from_producer(producer_, write)) return false;
  bytes_taken_ += bytes_of(write);
  return true;
}

}  // namespace hccl_diag::actors
