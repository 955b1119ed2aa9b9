#include "io/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace hccl_diag {

std::size_t available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  asio::thread_pool pool(std::min(count, available_cores()));
  for (std::size_t index = 0; index < count; ++index) {
    asio::post(pool, [&, index] {
      try {
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
        pool.stop();
      }
    });
  }
  pool.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void parallel_in_order(std::size_t count, const std::function<std::function<void()>(std::size_t)>& work) {
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t next = 0;
  bool failed = false;
  parallel_for(count, [&](std::size_t index) {
    try {
      const std::function<void()> finish = work(index);
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return next == index || failed; });
      if (!failed) finish();
      ++next;
      changed.notify_all();
    } catch (...) {
      const std::lock_guard lock(mutex);
      failed = true;
      changed.notify_all();
      throw;
    }
  });
}

}  // namespace hccl_diag
