#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "actors/disk/write_queue.hpp"
#include "actors/runtime/wait_limits.hpp"
#include "backends/capture/capture_backend.hpp"

namespace hccl_diag::actors {

/// Runs the capture backend on a thread of its own, because any call to a file system may block for hours. It is no
/// coroutine: Asio's descriptors are not in this thread's table.
///
/// The reporter only queues. It waits for the disk in a flush, at the exit and at a full queue, and stops waiting once
/// the disk has made no progress for 2 s, or after 5 s in all. Events that then find the queue full are counted as
/// unwritten.
class DiskThread final : public Backend {
 public:
  static constexpr std::uint64_t queue_bytes = 8 << 20;

  struct Links {
    LossCounters& loss;
    capture::CrashRing* ring;              ///< It may be null.
    std::atomic<std::uint64_t>& progress;  ///< Raised during our waits, which have a limit of their own.
    std::function<void(CaptureLevel)> set_level;
  };

  /// Throws if it can get no thread. Nothing is written before the first tick or flush. `options.warn` is called on the
  /// reporter's thread, and the other functions on ours.
  DiskThread(const capture::CaptureWriter::Options& options, CaptureLevel level, Links links);
  ~DiskThread() override;

  void deliver(const Delivery& delivery) override;
  void deliver_samples(const Samples& samples) override { queue_.add(samples); }
  void flush() override;
  TimePoint tick(TimePoint now) override;
  void finish(const Exit& exit) override;

  /// Whether the last flush reached the disk. Any thread may ask.
  bool has_flushed() const { return !flush_timed_out_; }

  /// Stops writing, and counts what is still queued as unwritten. Any thread may call it as the process ends.
  void give_up();

 private:
  // These run on the reporter's thread.
  void wake();
  bool await(const std::function<bool()>& is_done);
  void watch(TimePoint now);
  bool has_stalled() const { return steps_ == steps_seen_ && without_progress_ >= runtime::stall_limit; }
  void count_as_unwritten(std::uint64_t events);

  // These run on our own.
  capture::CaptureWriter::Options for_own_thread(capture::CaptureWriter::Options options);
  void relay_warning(std::string_view warning);
  void run();
  bool write_queued();
  /// Returns false if `work` threw, or was left out because the reporter has given up.
  bool step(const std::function<void()>& work);

  // Only the reporter uses these.
  const capture::CaptureWriter::Options options_;
  const Links links_;
  std::uint64_t bytes_at_wake_ = 0;
  std::uint64_t steps_seen_ = 0;
  TimePoint last_watched_;
  TimePoint sign_of_life_due_;
  runtime::Duration without_progress_{};
  bool has_warned_ = false;

  // Both threads use these.
  WriteQueue queue_{queue_bytes};
  moodycamel::ConcurrentQueue<std::string, runtime::TokenOnlyTraits> warnings_{0};
  moodycamel::ProducerToken warner_{warnings_};
  std::atomic<std::uint64_t> steps_ = 0;  ///< Raised as each step of work begins and ends. Even when idle it ticks.
  std::atomic<std::uint64_t> events_queued_ = 0;
  std::atomic<std::uint64_t> flushes_asked_ = 0;
  std::atomic<std::uint64_t> flushes_done_ = 0;
  std::atomic<bool> flush_timed_out_ = false;
  std::atomic<bool> is_parked_ = true;  ///< It sleeps for longer than a chunk may wait, so new events must wake it.
  std::atomic<bool> is_finishing_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> is_destroyed_ = false;
  Exit exit_;  ///< Set before `is_finishing_`.
  runtime::WaitWord work_;
  runtime::WaitWord work_done_;

  // Only our thread uses these.
  capture::CaptureBackend backend_;
  bool has_faulted_ = false;
  const Descriptor reserved_;
  std::thread thread_;
};

}  // namespace hccl_diag::actors
