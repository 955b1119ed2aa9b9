#pragma once

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace hccl_diag::runtime {

/// Threads that run actors. They block every signal, so the job's own handling is unchanged.
/// Inside a job it is never destroyed: callers may still be running when the process exits.
class ThreadPool {
 public:
  /// `name` shows in `top` and debuggers, and has at most 15 bytes. Throws if no thread can be started.
  ThreadPool(const char* name, std::size_t thread_count);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  asio::io_context& context() { return context_; }
  std::size_t size() const { return threads_.size(); }
  /// Returns the CPU time of all its threads together.
  std::chrono::nanoseconds cpu_time();

 private:
  asio::io_context context_;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_;
  std::vector<std::thread> threads_;
};

}  // namespace hccl_diag::runtime
