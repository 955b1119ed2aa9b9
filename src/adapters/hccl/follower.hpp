#pragma once

#include <hccl_diag/api.h>

#include <cstdint>
#include <memory>

#include "actors/cards/graph_table.hpp"
#include "actors/cards/poller.hpp"

namespace hccl_diag::wrapper {

/// Follows ops on the card, as HCCL_DIAG_COMPLETION asks. Any thread may call it. Whatever goes wrong, an op is just
/// not followed. It is never destroyed, because callers may still be running at exit.
class Follower {
 public:
  /// Null without a capture, and in the child of a fork. The first call looks for the runtime.
  static Follower* get() noexcept;
  /// Null until `get` has made it.
  static Follower* find() noexcept;
  /// Polls for the last time, as the process ends.
  static void stop() noexcept;

  Follower(const cards::EventRuntime& runtime, std::uint32_t every);
  ~Follower();

  const cards::EventRuntime& runtime() const { return runtime_; }
  cards::GraphTable& graphs() { return graphs_; }

  /// One in this many ops is to be followed now; none if it is 0.
  std::uint32_t every() const;

  /// Returns a small number for a stream, or 0 once 255 are given out.
  std::uint8_t number_of(cards::Stream stream);

  /// Call it after each op's beginning. The first time, it notes in the capture what the runtime lacks.
  void tell_what_is_missing(HcclComm recorded_on);

  /// Puts an event on the stream, as `StreamQueues::record` does, and wakes the poller if it is parked.
  cards::StreamQueues::Recorded record(HcclComm comm, cards::Stream stream, cards::Watch watch) noexcept;

  /// Has the poller give up the events that `release` names, and waits at most 2 s for that.
  void release(cards::Release release) noexcept;

  /// Has the poller ask each card whether it has failed.
  void probe() noexcept;

  /// Follows ops again after the job has recovered from an error of the runtime.
  void resume();

 private:
  struct Polling;

  void stop_at_exit();

  const cards::EventRuntime runtime_;
  const std::uint32_t every_;
  cards::GraphTable graphs_;
  std::atomic<bool> has_told_ = false;
  std::atomic<bool> ran_out_ = false;
  std::atomic<bool> stops_at_exit_ = false;
  std::atomic<bool> is_exiting_ = false;
  std::atomic<std::uintptr_t> streams_[UINT8_MAX] = {};  ///< Each handle plus one, as the default stream's is null.
  std::unique_ptr<Polling> polling_;                     ///< Null if no op can be followed.
};

/// Tells the capture that nothing more will be known of an op.
void release_op(const cards::FollowedOp& op);

/// Call it before the job destroys what our events depend on.
inline void stop_following(cards::Release what) {
  if (Follower* const follower = Follower::find()) follower->release(std::move(what));
}

/// A runtime that does not tell a thread's device leaves us no way to tell its cards apart.
inline void stop_following_card(std::int32_t device) {
  Follower* const follower = Follower::find();
  if (follower == nullptr) return;
  follower->release({.device = follower->runtime().get_device != nullptr ? std::optional(device) : std::nullopt});
}

}  // namespace hccl_diag::wrapper
