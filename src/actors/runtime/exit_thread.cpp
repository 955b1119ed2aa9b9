#include "actors/runtime/exit_thread.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "actors/runtime/faults.hpp"
#include "actors/runtime/patience.hpp"
#include "actors/runtime/signals_blocked.hpp"

namespace hccl_diag::runtime {
namespace {

constexpr Duration look_period = std::chrono::seconds(1);

/// Whether the main thread has ended, and no more than `count` others run. It opens no descriptor.
bool only_threads_left_are(std::size_t count) {
  // /proc has no link to the program once the main thread has ended, but goes on listing that thread.
  char unused = 0;
  if (::readlink("/proc/self/exe", &unused, 1) >= 0 || errno != ENOENT) return false;
  constexpr std::size_t links_of_any_directory = 2;
  struct stat threads {};
  return ::stat("/proc/self/task", &threads) == 0 && threads.st_nlink == links_of_any_directory + 1 + count;
}

}  // namespace

ExitThread::ExitThread(std::size_t our_threads, const std::atomic<std::uint64_t>& progress)
    : our_threads_(our_threads + 1), progress_(progress) {
  const AllSignalsBlocked blocked;
  is_serving_ = true;
  try {
    std::thread([this] { serve(); }).detach();
  } catch (const std::system_error&) {
    is_serving_ = false;
  }
}

void ExitThread::run(Work* work, void* context) {
  if (!is_serving_) return work(context);
  if (work_ != nullptr) return;  // The last piece of work is stuck.
  context_ = context;
  work_ = work;
  news_.notify();

  std::uint64_t progress = progress_;
  for (Duration in_vain{}; in_vain < stall_limit + look_period;) {
    const std::uint32_t seen = news_.value();
    if (work_ == nullptr) return;
    news_.wait(seen, longest_slice);
    in_vain = progress == progress_ ? in_vain + longest_slice : Duration::zero();
    if (in_vain == Duration::zero()) progress = progress_;
  }
}

void ExitThread::serve() {
  pthread_setname_np(pthread_self(), "hccl-diag-exit");
  while (!only_threads_left_are(our_threads_)) {
    const std::uint32_t seen = news_.value();
    if (Work* const work = work_) {
      contain_faults([&] { work(context_); });
      work_ = nullptr;
      news_.notify();
    } else {
      news_.wait(seen, look_period);
    }
  }
  is_serving_ = false;
  std::exit(0);
}

}  // namespace hccl_diag::runtime
