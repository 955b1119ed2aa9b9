#include "actors/runtime/thread_pool.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <asio/steady_timer.hpp>
#include <system_error>

#include "actors/runtime/faults.hpp"
#include "actors/runtime/intake.hpp"
#include "support/signals_blocked.hpp"

namespace hccl_diag::runtime {
namespace {

/// Fills those of descriptors 0 to 2 that the job has closed. It would print into, or replace, one of ours there.
class StandardDescriptorsTaken {
 public:
  StandardDescriptorsTaken() {
    for (int number = 0; number <= STDERR_FILENO; ++number) {
      if (::fcntl(number, F_GETFD) < 0) fillers_[static_cast<std::size_t>(number)] = ::open("/", O_PATH | O_CLOEXEC);
    }
  }
  ~StandardDescriptorsTaken() {
    for (const int filler : fillers_) {
      if (filler >= 0) ::close(filler);
    }
  }

 private:
  std::array<int, 3> fillers_ = {-1, -1, -1};
};

/// The first timer opens Asio's descriptors. If there are none to be had, this throws, and not some actor.
void open_descriptors(asio::io_context& context) {
  const StandardDescriptorsTaken taken;
  const asio::steady_timer first_timer(context);
}

}  // namespace

ThreadPool::ThreadPool(const char* name, std::size_t thread_count)
    : context_(static_cast<int>(thread_count)), keep_running_(context_.get_executor()) {
  open_descriptors(context_);

  const auto work = [this, name] {
    pthread_setname_np(pthread_self(), name);
    Intake::mark_actor_thread();
    while (!context_.stopped()) contain_faults([this] { context_.run(); });
  };
  const AllSignalsBlocked blocked;
  threads_.reserve(thread_count);
  try {
    while (threads_.size() < thread_count) threads_.emplace_back(work);
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
  }
}

std::chrono::nanoseconds ThreadPool::cpu_time() {
  std::chrono::nanoseconds total{};
  for (std::thread& thread : threads_) {
    clockid_t clock{};
    timespec time{};
    if (pthread_getcpuclockid(thread.native_handle(), &clock) != 0 || ::clock_gettime(clock, &time) != 0) continue;
    total += std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }
  return total;
}

ThreadPool::~ThreadPool() {
  context_.stop();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace hccl_diag::runtime
