#include "actors/runtime/lifecycle_thread.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "actors/runtime/faults.hpp"
#include "actors/runtime/wait_limits.hpp"
#include "support/descriptor.hpp"
#include "support/signals_blocked.hpp"

namespace hccl_diag::runtime {
namespace {

constexpr Duration check_period = std::chrono::seconds(1);

/// Each of our libraries that has threads has one lifecycle thread, and the libraries share no memory, since each
/// exports only its interface. So that thread's name says how many other threads its library has, as in "hccl-diag+2".
/// The names of those others would not do: they call foreign code, and a thread that it starts inherits the name.
constexpr std::string_view name_prefix = "hccl-diag+";

/// Once the main thread has ended, /proc has no link to the program, although it still counts that thread.
bool has_main_thread_ended() {
  char unused = 0;
  return ::readlink("/proc/self/exe", &unused, 1) < 0 && errno == ENOENT;
}

/// How many threads a lifecycle thread answers for, itself included. For any other thread it is 0.
std::size_t threads_claimed_by(const std::filesystem::path& thread) {
  std::array<char, 17> name{};
  const Descriptor file(thread / "comm", O_RDONLY);
  if (::read(file.number(), name.data(), name.size() - 1) < 0) return 0;
  if (!std::string_view(name.data()).starts_with(name_prefix)) return 0;
  return std::strtoul(&name[name_prefix.size()], nullptr, 10) + 1;
}

/// Whether only our threads are left, and this is the first lifecycle thread among them. Just one may call `exit`.
bool must_end_process() {
  if (!has_main_thread_ended()) return false;
  const std::filesystem::path threads = "/proc/self/task";
  std::size_t ours = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator thread(threads, error), end; !error && thread != end;
       thread.increment(error)) {
    const std::size_t claimed = threads_claimed_by(thread->path());
    if (claimed != 0 && ours == 0 && thread->path().filename() != std::to_string(::syscall(SYS_gettid))) return false;
    ours += claimed;
  }
  // A listing can miss threads that come and go. The count of links is that of one moment.
  constexpr std::size_t links_of_any_directory = 2;
  struct stat status {};
  return ours != 0 && ::stat(threads.c_str(), &status) == 0 && status.st_nlink == links_of_any_directory + 1 + ours;
}

}  // namespace

LifecycleThread::LifecycleThread(std::size_t other_threads, const std::atomic<std::uint64_t>* progress)
    : name_(std::string(name_prefix) + std::to_string(other_threads)), progress_(progress) {
  const AllSignalsBlocked blocked;
  jobs_mask_ = blocked.mask_before();
  is_serving_ = true;
  try {
    std::thread([this] { serve(); }).detach();
  } catch (const std::system_error&) {
    is_serving_ = false;
  }
}

LifecycleThread::Outcome LifecycleThread::post(Request request) {
  if (!is_serving_) {
    request();
    return Outcome::done;
  }
  // A signal handler that called `exit` here would queue its request behind a slot that is never filled.
  const AllSignalsBlocked blocked;
  std::uint64_t number = sent_;
  do {
    if (number >= done_ + capacity) return Outcome::refused;
  } while (!sent_.compare_exchange_weak(number, number + 1));
  QueueSlot& slot = queue_[number % capacity];
  slot.request = std::move(request);
  slot.is_filled = true;
  changes_.notify();
  return Outcome::pending;
}

LifecycleThread::Outcome LifecycleThread::run(Request request) {
  if (const Outcome outcome = post(std::move(request)); outcome != Outcome::pending) return outcome;
  const std::uint64_t awaited = sent_;
  std::uint64_t last_progress = progress();
  for (Duration waited{}; waited < stall_limit + check_period;) {
    const std::uint32_t seen = changes_.value();
    if (done_ >= awaited) return Outcome::done;
    if (last_progress == progress_at_timeout_) return Outcome::pending;
    const TimePoint from = Clock::now();
    changes_.wait(seen, longest_slice);
    // A signal cuts a slice short, and suspending the process draws it out.
    waited += std::min<Duration>(Clock::now() - from, longest_slice);
    if (const std::uint64_t now = progress(); std::exchange(last_progress, now) != now) waited = {};
  }
  progress_at_timeout_ = last_progress;
  return Outcome::pending;
}

void LifecycleThread::serve() {
  pthread_setname_np(pthread_self(), name_.c_str());
  for (bool is_last = false; !is_last;) {
    const std::uint32_t seen = changes_.value();
    if (QueueSlot& slot = queue_[done_ % capacity]; slot.is_filled) {
      contain_faults(slot.request);
      slot.is_filled = false;
      ++done_;
      changes_.notify();
    } else {
      changes_.wait(seen, check_period);
      contain_faults([&] { is_last = done_ == sent_ && must_end_process(); });
    }
  }
  // From here on this is the job's last thread. Its exit handlers can be interrupted, and may start processes.
  is_serving_ = false;
  pthread_setname_np(pthread_self(), "exit");
  pthread_sigmask(SIG_SETMASK, &jobs_mask_, nullptr);
  std::exit(0);
}

}  // namespace hccl_diag::runtime
