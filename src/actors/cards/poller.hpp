#pragma once

#include <deque>
#include <functional>
#include <future>
#include <map>
#include <optional>
#include <variant>

#include "actors/cards/free_cores.hpp"
#include "actors/cards/stream_queues.hpp"
#include "actors/runtime/time.hpp"

namespace hccl_diag::cards {

/// Polls once more, and then forgets the queues that match all that is given. Their unfinished ops stay open in the
/// capture, since that is the evidence of a stuck card.
struct Release {
  std::optional<void*> comm;
  std::optional<Stream> stream;
  std::optional<Context> context;
  std::optional<std::int32_t> device;
  bool is_last = false;  ///< The process exits: after this poll the runtime is never called again.
  std::promise<void> done;
};

/// A thread that launches ops is bound to these cores.
struct LauncherCores {
  cpu_set_t cores{};
};

/// A wait of the job for its card has failed. A card with no op outstanding is not polled, so it is asked once now.
struct Probe {};

using PollerMessage = std::variant<Release, LauncherCores, Probe>;

/// The actor that asks the runtime which events have completed, and when.
class Poller {
 public:
  static constexpr runtime::Duration interval = std::chrono::milliseconds(5);
  static constexpr runtime::Duration quiet_before_parking = std::chrono::milliseconds(200);

  struct Links {
    std::function<Time()> now;
    /// The `op` field of the CardTime is not set.
    std::function<void(const FollowedOp&, const CardTime&)> report;
    std::function<void(const FollowedOp&)> release;  ///< Nothing more will be known of that op.
    std::function<void(void* comm, CardNoteKind kind, std::int32_t code)> note;
    std::function<void()> after_poll;
  };

  /// While `is_parked` is set it does not tick, and whoever queues a watch must clear it and ring.
  Poller(const EventRuntime& runtime, StreamQueues& queues, std::atomic<bool>& is_parked, Links links)
      : runtime_(runtime), queues_(queues), is_parked_(is_parked), links_(std::move(links)) {}

  void on(Release release);
  void on(const LauncherCores& launcher) { cores_.avoid(launcher.cores); }
  void on(Probe probe);
  runtime::TimePoint tick(runtime::TimePoint now);

 private:
  /// The poller's side of a StreamQueue.
  struct Polled {
    std::deque<Watch> watches;
    Time not_before = 0;                 ///< When the first of them was last seen incomplete.
    CardEvent last_completed = nullptr;  ///< A caller may have reused this event since.
    void* last_comm = nullptr;           ///< The communicator of that event's op.
    bool has_failed = false;
    bool is_released = false;  ///< It is to be forgotten as soon as no caller has taken it.

    /// For a runtime that only tells the time between two events: the last to complete, and its time by `clock`.
    CardEvent reference = nullptr;
    std::uint64_t reference_ns = 0;
    std::uint32_t clock = 0;
  };

  /// Returns whether any stream had watches, so that the poller should not park yet.
  bool poll();
  void take_watches(StreamQueue& queue, Polled& polled) const;
  void poll_stream(StreamQueue& queue, Polled& polled);
  void give_up(StreamQueue& queue, Polled& polled, void* comm, std::int32_t error);
  CardTime time_of(const Watch& watch, StreamQueue& queue, Polled& polled);
  void time_by_reference(CardEvent event, StreamQueue& queue, Polled& polled);
  void release_ops(const Watch& watch) const;
  void forget(StreamQueue& queue);
  void enter_context(const StreamQueue& queue) const;

  EventRuntime runtime_;
  StreamQueues& queues_;
  std::atomic<bool>& is_parked_;
  Links links_;
  FreeCores cores_;
  std::map<StreamQueue*, Polled> polled_;
  std::map<std::pair<std::int32_t, Context>, std::uint32_t> card_clocks_;
  std::uint32_t last_clock_ = 0;
  runtime::TimePoint next_poll_;
  runtime::TimePoint last_busy_;
  bool told_of_no_times_ = false;
  bool has_ended_ = false;
};

}  // namespace hccl_diag::cards
