#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "actors/runtime/wait_word.hpp"

namespace hccl_diag::runtime {

/// The one thread that starts, stops and finishes a library's actors. The job's threads send it requests, which it runs
/// one at a time and in order, so they need no lock. A request may wait for the actors, which an actor could not.
///
/// It also serves two ways of ending a process that we would otherwise hang:
///
/// - A signal handler may call `exit` on a thread that holds malloc's lock. Our work at exit is a request, so that
///   thread allocates nothing.
/// - After `pthread_exit` in `main`, the process ends with its last thread, which ours would put off for ever. So this
///   one calls `exit(0)` within a second of the job's last thread.
///
/// It is never destroyed.
class LifecycleThread {
 public:
  /// It must capture at most two pointers or numbers, so that making it allocates nothing. It may run after its sender
  /// has stopped waiting, so it must not point into the sender's stack.
  using Request = std::function<void()>;

  enum class Outcome : std::uint8_t {
    done,
    pending,  ///< It is still to run, or is running.
    refused,  ///< The queue is full, so it will never run.
  };

  static constexpr std::size_t capacity = 64;

  /// The library has `other_threads` besides this one, which never end. They raise `progress`, if given, as they work.
  /// If no thread can be started, each request runs on the thread that sends it.
  explicit LifecycleThread(std::size_t other_threads, const std::atomic<std::uint64_t>* progress = nullptr);

  /// Sends a request and waits for it. It times out when there has been no progress for a second longer than the
  /// request itself would wait. Until there is progress again, later calls do not wait at all.
  Outcome run(Request request);

  /// Sends a request without waiting for it.
  Outcome post(Request request);

 private:
  struct QueueSlot {
    Request request;
    std::atomic<bool> is_filled = false;
  };

  void serve();
  std::uint64_t progress() const { return done_ + (progress_ != nullptr ? progress_->load() : 0); }

  std::string name_;
  sigset_t jobs_mask_{};
  const std::atomic<std::uint64_t>* progress_;
  std::atomic<bool> is_serving_ = false;
  std::array<QueueSlot, capacity> queue_;
  std::atomic<std::uint64_t> sent_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> progress_at_timeout_ = UINT64_MAX;
  WaitWord changes_;
};

}  // namespace hccl_diag::runtime
