#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <variant>
#include <vector>

#include "actors/runtime/queue.hpp"
#include "backends/backend.hpp"

namespace hccl_diag::actors {

/// A copy of the part of a Delivery that the capture takes.
struct QueuedEvents {
  std::shared_ptr<const CommInfo> comm;
  bool opened = false;
  bool closed = false;
  std::uint64_t dropped_calls = 0;
  std::vector<Event> events;
};

using QueuedWrite = std::variant<QueuedEvents, Samples>;

/// Holds what is to be written, up to a number of bytes. One thread at a time adds to it, and another takes from it.
class WriteQueue {
 public:
  explicit WriteQueue(std::uint64_t capacity_bytes) : capacity_(capacity_bytes) {}

  bool is_full() const { return bytes_added_ - bytes_taken_ >= capacity_; }
  std::uint64_t bytes_added() const { return bytes_added_; }
  std::uint64_t bytes_taken() const { return bytes_taken_; }

  /// Returns false if the queue is full and the events are left out. Even so, the taker sees each communicator opened
  /// before its first event, and sees it closed if it saw it opened.
  bool add(const Delivery& delivery);

  /// Samples hold totals, so nothing is lost when a full queue leaves them out.
  void add(const Samples& samples);

  bool try_take(QueuedWrite& write);

 private:
  void push(QueuedWrite write);

  std::uint64_t capacity_;
  std::atomic<std::uint64_t> bytes_added_ = 0;
  std::atomic<std::uint64_t> bytes_taken_ = 0;
  std::set<CommId> unopened_;  ///< The live communicators of which nothing has been queued yet.
  moodycamel::ConcurrentQueue<QueuedWrite, runtime::TokenOnlyTraits> queue_{0};
  moodycamel::ProducerToken producer_{queue_};
};

}  // namespace hccl_diag::actors
