#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace hccl_diag::replay {

/// A real thread for each thread that a scenario names. Thread 1 is the caller's own.
class StepThreads {
 public:
  /// Returns when `work` has run, and throws what it threw.
  void run(std::uint32_t thread, const std::function<void()>& work) {
    if (thread == 1) return work();
    workers_[thread].run(work);
  }

 private:
  class Worker {
   public:
    ~Worker() {
      hand_over({});
      thread_.join();
    }

    void run(const std::function<void()>& work) {
      Work task(work);
      std::future<void> done = task.get_future();
      hand_over(std::move(task));
      done.get();
    }

   private:
    /// An empty one ends the thread.
    using Work = std::packaged_task<void()>;

    void hand_over(Work work) {
      const std::lock_guard lock(mutex_);
      next_ = std::move(work);
      handed_over_.notify_one();
    }

    Work take() {
      std::unique_lock lock(mutex_);
      handed_over_.wait(lock, [this] { return next_.has_value(); });
      return std::exchange(next_, std::nullopt).value_or(Work());
    }

    std::mutex mutex_;
    std::condition_variable handed_over_;
    std::optional<Work> next_;
    std::thread thread_{[this] {
      for (Work work = take(); work.valid(); work = take()) work();
    }};
  };

  std::map<std::uint32_t, Worker> workers_;
};

}  // namespace hccl_diag::replay
