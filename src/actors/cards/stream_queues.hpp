// Where the threads that launch ops meet the poller:
//
//   job's thread:  record an event before the op, and one after  -- watches -->  poller: query it, report its time
//                      ^------------------------------------------ freed events ------------------'
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "actors/cards/event_runtime.hpp"
#include "actors/runtime/mailbox.hpp"
#include "events/card.hpp"

namespace hccl_diag::cards {

/// An op, as the capture knows it.
struct FollowedOp {
  void* comm = nullptr;
  std::uint64_t token = 0;
};

/// An event that was recorded before or after some ops, which start and end together.
struct Watch {
  enum class Use : std::uint8_t {
    own,      ///< The event is this watch's alone.
    spare,    ///< Events had run out. The next op will take this one over, unless it has completed by then.
    refused,  ///< The runtime would not record it. Whether it also fails a query tells whether the card has failed.
  };

  FollowedOp op;
  std::vector<FollowedOp> more_ops;
  CardStage stage = CardStage::none;
  std::uint8_t stream = 0;  ///< The capture's number for it.
  Use use = Use::own;
  CardEvent event = nullptr;
};

/// The events of one communicator on one stream, which complete in the order in which they were recorded. It is reused
/// and never freed while its table lives.
struct StreamQueue {
  static constexpr std::size_t most_events = 32768;

  /// Whoever sets it may change the key, use the caller's side, and receive from `freed`. Nobody waits for it.
  std::atomic<bool> is_taken = true;
  std::atomic<void*> comm = nullptr;  ///< Null while it is unused.
  std::atomic<Stream> stream = nullptr;
  std::atomic<Context> context = nullptr;
  std::atomic<std::int32_t> device = 0;

  /// Spares are not counted among the events, and the poller drops each watch of one when the next comes.
  runtime::Mailbox<Watch> watches{4 * most_events};
  runtime::Mailbox<CardEvent> freed{most_events + 1};
  runtime::Sender<CardEvent> freer{freed};  ///< Only the poller uses it.

  // The caller's side.
  runtime::Sender<Watch> sender{watches};
  std::size_t event_count = 0;
  CardEvent spares[2] = {};  ///< One is for arrivals and one for ends.

  StreamQueue* next_of_bucket = nullptr;
};

/// All queues of a process. Any thread may record; nothing here takes a lock.
class StreamQueues {
 public:
  static constexpr std::size_t most_events_in_all = 49152;

  struct Recorded {
    bool is_watched = false;
    bool is_spare = false;
    bool is_first = false;   ///< It is the first of its queue.
    std::int32_t error = 0;  ///< The runtime's error code, if that is why the event is not watched.
  };

  explicit StreamQueues(const EventRuntime& runtime) : runtime_(runtime) {}
  StreamQueues(const StreamQueues&) = delete;
  StreamQueues& operator=(const StreamQueues&) = delete;
  ~StreamQueues();

  /// Records an event on `stream` and queues `watch` with it. `comm` is only a key. A watch whose use is `spare`
  /// already gets the spare event in any case: an op that arrives with one must end with one.
  Recorded record(void* comm, Stream stream, Watch watch);

  /// After the first failure of the runtime, no further op is to be followed.
  bool is_stopped() const { return is_stopped_.load(std::memory_order_relaxed); }
  void set_stopped(bool stopped) { is_stopped_ = stopped; }

  // For the poller.

  void for_each(auto&& visit) {
    for (std::atomic<StreamQueue*>& bucket : buckets_) {
      for (StreamQueue* queue = bucket; queue != nullptr; queue = queue->next_of_bucket) {
        if (queue->comm != nullptr) visit(*queue);
      }
    }
  }

  /// Drops the queue's freed and spare events, and lets another key have it. The caller must have taken it.
  void recycle(StreamQueue& queue, bool destroys_events);

 private:
  static constexpr int bucket_bits = 5;

  StreamQueue* take(void* comm, Stream stream);
  std::int32_t find_event(StreamQueue& queue, Watch& watch);

  const EventRuntime runtime_;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<std::size_t> event_count_ = 0;
  std::atomic<StreamQueue*> buckets_[1 << bucket_bits] = {};
};

}  // namespace hccl_diag::cards
