#pragma once

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace simulated {

/// torch_npu's queue of launches, with the thread that makes them.
class TaskQueue {
 public:
  using Launch = std::function<void()>;

  TaskQueue() : thread_([this] { run(); }) { pthread_setname_np(thread_.native_handle(), "acl_thread"); }
  ~TaskQueue() {
    push(nullptr);
    thread_.join();
  }

  void push(Launch launch) {
    std::unique_lock lock(mutex_);
    shrunk_.wait(lock, [&] { return launches_.size() < capacity; });
    launches_.push_back(std::move(launch));
    grown_.notify_one();
  }

  void drain() {
    std::unique_lock lock(mutex_);
    shrunk_.wait(lock, [&] { return launches_.empty(); });
  }

 private:
  static constexpr std::size_t capacity = 4096;

  void run() {
    for (std::unique_lock lock(mutex_);;) {
      grown_.wait(lock, [&] { return !launches_.empty(); });
      const Launch launch = std::move(launches_.front());
      if (!launch) return;
      lock.unlock();
      launch();
      lock.lock();
      launches_.pop_front();
      if (launches_.empty() || launches_.size() == capacity - 1) shrunk_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable grown_;
  std::condition_variable shrunk_;
  std::deque<Launch> launches_;
  std::thread thread_;
};

}  // namespace simulated
