#include "actors/runtime/exit_thread.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>

#include "actors/runtime/faults.hpp"
#include "actors/runtime/wait_limits.hpp"
#include "support/descriptor.hpp"
#include "support/signals_blocked.hpp"

namespace hccl_diag::runtime {
namespace {

constexpr Duration look_period = std::chrono::seconds(1);
constexpr std::string_view name_prefix = "hccl-diag+";

/// /proc then has no link to the program, but goes on listing that thread. This opens no descriptor.
bool has_main_thread_ended() {
  char unused = 0;
  return ::readlink("/proc/self/exe", &unused, 1) < 0 && errno == ENOENT;
}

/// How many threads an exit thread answers for, itself included. For any other thread it is 0.
std::size_t threads_claimed_by(const std::filesystem::path& thread) {
  std::array<char, 17> name{};
  const Descriptor file(thread / "comm", O_RDONLY);
  if (::read(file.number(), name.data(), name.size() - 1) < 0) return 0;
  if (!std::string_view(name.data()).starts_with(name_prefix)) return 0;
  return std::strtoul(&name[name_prefix.size()], nullptr, 10) + 1;
}

/// Whether only our threads are left, and this is the first exit thread among them: just one may call `exit`.
bool must_end_process() {
  if (!has_main_thread_ended()) return false;
  const std::filesystem::path threads = "/proc/self/task";
  std::size_t ours = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator thread(threads, error), end; !error && thread != end;
       thread.increment(error)) {
    const std::size_t claimed = threads_claimed_by(thread->path());
    if (claimed != 0 && ours == 0 && thread->path().filename() != std::to_string(::gettid())) return false;
    ours += claimed;
  }
  // A listing can miss threads that come and go. The count of links is that of one moment.
  constexpr std::size_t links_of_any_directory = 2;
  struct stat status {};
  return ours != 0 && ::stat(threads.c_str(), &status) == 0 && status.st_nlink == links_of_any_directory + 1 + ours;
}

}  // namespace

ExitThread::ExitThread(std::size_t our_threads, const std::atomic<std::uint64_t>* progress)
    : name_(std::string(name_prefix) + std::to_string(our_threads)), progress_(progress) {
  const AllSignalsBlocked blocked;
  jobs_mask_ = blocked.mask_before();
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

  std::uint64_t last_progress = progress();
  for (Duration in_vain{}; in_vain < stall_limit + look_period;) {
    const std::uint32_t seen = news_.value();
    if (work_ == nullptr) return;
    const TimePoint from = Clock::now();
    news_.wait(seen, longest_slice);
    // A signal cuts a slice short, and suspending the process draws it out.
    in_vain += std::min<Duration>(Clock::now() - from, longest_slice);
    if (const std::uint64_t now = progress(); std::exchange(last_progress, now) != now) in_vain = {};
  }
}

void ExitThread::serve() {
  pthread_setname_np(pthread_self(), name_.c_str());
  for (bool is_last = false; !is_last;) {
    const std::uint32_t seen = news_.value();
    if (Work* const work = work_) {
      contain_faults([&] { work(context_); });
      work_ = nullptr;
      news_.notify();
    } else {
      news_.wait(seen, look_period);
      contain_faults([&] { is_last = work_ == nullptr && must_end_process(); });
    }
  }
  // From here on this is the job's last thread. Its exit handlers can be interrupted, and may start processes.
  is_serving_ = false;
  pthread_setname_np(pthread_self(), "exit");
  pthread_sigmask(SIG_SETMASK, &jobs_mask_, nullptr);
  std::exit(0);
}

}  // namespace hccl_diag::runtime
