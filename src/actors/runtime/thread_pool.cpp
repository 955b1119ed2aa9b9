#include "actors/runtime/thread_pool.hpp"

#include <pthread.h>

#include <asio/steady_timer.hpp>
#include <csignal>
#include <system_error>

#include "actors/runtime/faults.hpp"
#include "actors/runtime/intake.hpp"

namespace hccl_diag::runtime {
namespace {

/// A new thread inherits its creator's mask, which leaves no moment in which it could take a signal.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

ThreadPool::ThreadPool(const char* name, std::size_t thread_count)
    : context_(static_cast<int>(thread_count)), keep_running_(context_.get_executor()) {
  // The first timer opens Asio's descriptors. If there are none to be had, fail here and not inside an actor.
  const asio::steady_timer first_timer(context_);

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

ThreadPool::~ThreadPool() {
  context_.stop();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace hccl_diag::runtime
