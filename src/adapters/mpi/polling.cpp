#include "adapters/mpi/polling.hpp"

#include <pthread.h>

#include <atomic>
#include <ctime>
#include <mutex>
#include <thread>
#include <utility>

#include "adapters/mpi/poll_pace.hpp"
#include "support/signals_blocked.hpp"

namespace hccl_diag::mpi::polling {
namespace {

using Duration = PollPace::Duration;
using namespace std::chrono_literals;

constexpr std::size_t most_targets = 64;

Duration time_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

/// One thread's wait. A thread that stops polling tells nobody, and would seem to wait for ever while it hangs in its
/// own code. So a watcher thread ends the wait then. The watcher
/// itself ends when the polls have stopped, so a job that does not poll has no such thread.
///
/// The lock is shared by these two threads alone, and is taken once for each wait, not for each poll. A message would
/// not do, because the end of the wait must be recorded before the polling thread's next call.
class OpenWait : public std::enable_shared_from_this<OpenWait> {
 public:
  void renew(Duration now) { last_poll_.store(now, std::memory_order_relaxed); }

  void add(std::uint64_t target, std::vector<Polled> ops) {
    const std::lock_guard lock(mutex_);
    for (Polled& op : ops) ops_.emplace_back(target, std::move(op));
    if (!is_watched_) start_watcher();
  }

  Polled take(std::uint64_t target) {
    const std::lock_guard lock(mutex_);
    for (auto& [key, op] : ops_) {
      if (key == target && op.is_ours) return std::exchange(op, {});
    }
    return {};
  }

  void end() {
    const std::lock_guard lock(mutex_);
    end_ops();
  }

 private:
  void end_ops() {
    for (const auto& [target, op] : ops_) {
      if (!op.comm) continue;
      op.is_ours ? op.comm->end(op.token, HCCL_DIAG_CANCELLED) : op.comm->mark(op.token, HCCL_DIAG_RESUMED);
    }
    ops_.clear();
  }

  void start_watcher() {
    const AllSignalsBlocked blocked;
    try {
      std::thread([wait = shared_from_this()] { wait->watch(); }).detach();
      is_watched_ = true;
    } catch (const std::exception&) {
      end_ops();
    }
  }

  void watch() {
    constexpr Duration period = 250ms;
    pthread_setname_np(pthread_self(), "hccl-diag-poll");
    for (;;) {
      std::this_thread::sleep_for(period);
      const std::lock_guard lock(mutex_);
      if (time_of(CLOCK_MONOTONIC) - last_poll_.load(std::memory_order_relaxed) < PollPace::longest_pause + period)
        continue;
      end_ops();
      is_watched_ = false;
      return;
    }
  }

  std::atomic<Duration> last_poll_{};
  std::mutex mutex_;
  std::vector<std::pair<std::uint64_t, Polled>> ops_;
  bool is_watched_ = false;
};

struct Poller {
  PollPace pace;
  std::vector<std::uint64_t> targets;  ///< Those of the wait. Empty while the thread does not wait.
  std::shared_ptr<OpenWait> wait;

  void end_wait() {
    if (!targets.empty()) wait->end();
    targets.clear();
  }
};

/// MPI may be called from handlers that run after a thread's destructors, which then find it gone.
thread_local Poller* poller = nullptr;

struct PollerOwner {
  ~PollerOwner() { delete std::exchange(poller, nullptr); }
};

}  // namespace

bool failed(std::uint64_t target) noexcept {
  if (poller == nullptr) {
    thread_local const PollerOwner owner;
    poller = new (std::nothrow) Poller;
    if (poller == nullptr) return false;
  }
  has_failed_last = true;
  const Duration now = time_of(CLOCK_MONOTONIC);
  const PollPace::State state = poller->pace.after_failed_poll(now, [] { return time_of(CLOCK_THREAD_CPUTIME_ID); });
  if (state == PollPace::State::working) poller->end_wait();
  if (state != PollPace::State::waiting) return false;
  if (poller->wait) poller->wait->renew(now);
  return poller->targets.size() < most_targets && std::ranges::find(poller->targets, target) == poller->targets.end();
}

void wait_for(std::uint64_t target, std::vector<Polled> ops, HcclDiagOpMark mark) {
  if (!poller->wait) poller->wait = std::make_shared<OpenWait>();
  poller->wait->renew(time_of(CLOCK_MONOTONIC));
  poller->targets.push_back(target);
  for (const Polled& op : ops) op.comm->mark(op.token, mark);
  poller->wait->add(target, std::move(ops));
}

bool is_waiting() noexcept { return has_failed_last && poller != nullptr && !poller->targets.empty(); }

Polled take(std::uint64_t target) noexcept { return is_waiting() ? poller->wait->take(target) : Polled{}; }

void end_run() noexcept {
  has_failed_last = false;
  if (poller == nullptr) return;
  poller->end_wait();
  poller->pace = {};
}

}  // namespace hccl_diag::mpi::polling
