#include "actors/cards/stream_queues.hpp"

#include <utility>

namespace hccl_diag::cards {

StreamQueues::~StreamQueues() {
  for (std::atomic<StreamQueue*>& bucket : buckets_) {
    for (StreamQueue* queue = bucket; queue != nullptr;) delete std::exchange(queue, queue->next_of_bucket);
  }
}

StreamQueues::Recorded StreamQueues::record(void* comm, Stream stream, Watch watch) {
  StreamQueue* const queue = take(comm, stream);
  if (queue == nullptr) return {};
  Recorded result{.is_first = queue->event_count == 0 && queue->spares[0] == nullptr};
  result.error = find_event(*queue, watch);
  if (result.error == 0) {
    result.is_spare = watch.use == Watch::Use::spare;
    result.error = runtime_.record(watch.event, stream);
    if (result.error != 0 && !result.is_spare) watch.use = Watch::Use::refused;
    if (result.error == 0 || !result.is_spare) {
      result.is_watched = queue->sender.try_send(std::move(watch)) && result.error == 0;
    }
  }
  queue->is_taken.store(false, std::memory_order_release);
  if (result.error != 0) is_stopped_ = true;
  return result;
}

// HCCL allows one launch at a time on a communicator, so a queue is found taken only while it is being recycled.
StreamQueue* StreamQueues::take(void* comm, Stream stream) {
  std::atomic<StreamQueue*>& bucket =
      buckets_[reinterpret_cast<std::uintptr_t>(comm) * 0x9e3779b97f4a7c15 >> (64 - bucket_bits)];
  const auto take_first = [&](auto&& fits) -> StreamQueue* {
    for (StreamQueue* queue = bucket; queue != nullptr; queue = queue->next_of_bucket) {
      if (!fits(*queue) || queue->is_taken.exchange(true, std::memory_order_acquire)) continue;
      if (fits(*queue)) return queue;
      queue->is_taken = false;
    }
    return nullptr;
  };
  StreamQueue* queue = take_first([&](const StreamQueue& one) { return one.comm == comm && one.stream == stream; });
  if (queue != nullptr) return queue;

  queue = take_first([](const StreamQueue& one) { return one.comm == nullptr; });
  if (queue == nullptr) {
    queue = new StreamQueue;
    queue->next_of_bucket = bucket;
    while (!bucket.compare_exchange_weak(queue->next_of_bucket, queue)) {
    }
  }
  Context context = nullptr;
  std::int32_t device = 0;
  if (runtime_.get_context != nullptr) runtime_.get_context(&context);
  if (runtime_.get_device != nullptr) runtime_.get_device(&device);
  queue->context = context;
  queue->device = device;
  queue->stream = stream;
  queue->comm = comm;
  return queue;
}

std::int32_t StreamQueues::find_event(StreamQueue& queue, Watch& watch) {
  if (watch.use == Watch::Use::own) {
    if (queue.freed.try_receive(watch.event)) return 0;
    if (queue.event_count < StreamQueue::most_events && event_count_ < most_events_in_all) {
      if (const std::int32_t error = runtime_.create(&watch.event, runtime_.event_flags())) return error;
      ++queue.event_count;
      ++event_count_;
      return 0;
    }
  }
  CardEvent& spare = queue.spares[watch.stage == CardStage::arrived ? 0 : 1];
  if (spare == nullptr) {
    if (const std::int32_t error = runtime_.create(&watch.event, runtime_.event_flags())) return error;
    spare = watch.event;
  }
  watch.event = spare;
  watch.use = Watch::Use::spare;
  return 0;
}

void StreamQueues::recycle(StreamQueue& queue, bool destroys_events) {
  const auto drop = [&](CardEvent event) {
    if (destroys_events && event != nullptr) runtime_.destroy(event);
  };
  for (CardEvent event = nullptr; queue.freed.try_receive(event);) drop(event);
  for (CardEvent& spare : queue.spares) drop(std::exchange(spare, nullptr));
  event_count_ -= std::exchange(queue.event_count, 0);
  queue.comm = nullptr;
  queue.is_taken = false;
}

}  // namespace hccl_diag::cards
