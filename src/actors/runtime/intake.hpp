#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "actors/runtime/doorbell.hpp"
#include "actors/runtime/options.hpp"
#include "actors/runtime/wait_limits.hpp"
#include "actors/runtime/wait_word.hpp"

namespace hccl_diag::runtime {

class Lane;

/// What one collector shares with callers.
struct Station {
  alignas(64) std::atomic<bool> parked = false;  ///< It has stopped ticking, so the next caller must ring.
  alignas(64) Doorbell doorbell;
  std::atomic<Lane*> lanes = nullptr;  ///< A list that only grows.
  std::atomic<std::uint64_t> flushes_done = 0;
};

/// Where the job's threads meet the actors. Every wait that a caller can enter is here, and each is bounded.
class Intake {
 public:
  /// Sent by a collector once all that it took before a flush has been dealt with. The last actor calls `complete`.
  struct Barrier {
    Intake* intake = nullptr;
    Station* station = nullptr;
    std::uint64_t flush = 0;

    void complete() const;
  };

  explicit Intake(const IntakeOptions& options) : options_(options), stations_(options.collectors) {}

  const IntakeOptions& options() const { return options_; }

  /// Returns when all that was posted before it has been dealt with. This and `await` give up, returning false,
  /// after 2 s without progress; while that stall lasts, or on an actor's own thread, they give up at once.
  bool flush();

  /// Waits for something that an actor announces with `announce`.
  bool await(const std::function<bool()>& is_done);

  // For the actors.

  /// The last actor raises it as it works. Callers wait for as long as it moves.
  std::atomic<std::uint64_t>& progress() { return progress_; }
  void announce();
  Station& station(std::size_t collector) { return stations_[collector]; }
  std::uint64_t flushes_asked() const { return flushes_asked_; }
  static void mark_actor_thread();
  static bool is_actor_thread();

  // For the lanes.

  /// Shares new lanes out among the collectors in turn.
  Station& next_station() { return stations_[adopted_++ % stations_.size()]; }
  const std::vector<Station>& stations() const { return stations_; }
  WaitWord& room_news() { return room_news_; }

  /// Waits one slice for news after `seen`. Returns false, without waiting, if the caller must drop instead.
  bool wait_for_room(std::uint32_t seen);

 private:
  bool may_wait() const;

  IntakeOptions options_;
  std::vector<Station> stations_;
  std::size_t adopted_ = 0;
  std::atomic<std::uint64_t> flushes_asked_ = 0;
  WaitWord room_news_;
  WaitWord announcements_;
  StallWatch stall_;
  WaitBudget budget_;
  alignas(64) std::atomic<std::uint64_t> progress_ = 0;
};

}  // namespace hccl_diag::runtime
