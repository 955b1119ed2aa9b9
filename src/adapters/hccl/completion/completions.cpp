#include "adapters/hccl/completion/completions.hpp"

#include <pthread.h>

#include <cstdlib>
#include <mutex>

#include "actors/runtime/exit_thread.hpp"
#include "actors/runtime/loops.hpp"
#include "adapters/hccl/completion/event_pool.hpp"
#include "adapters/hccl/completion/poller.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hccl_diag::completion {
namespace {

void end_followed_op(const Watch& op, HcclDiagOutcome outcome) {
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = outcome;
  hccl_diag_op_end(op.comm, op.token, &end);
}

/// The callers' side of the poller. It is never destroyed, because they may still be running at exit.
class Completions {
 public:
  Completions(const EventRuntime& runtime, std::uint64_t every) : runtime_(runtime), pool_(runtime, every) {
    Poller::Outputs outputs{.end_op = end_followed_op, .free_event = [this](const Watch& op) { freer_.try_send(op); }};
    runtime::spawn(thread_.context(), runtime::run_actor(Poller(runtime, std::move(outputs)), inbox_));
    exit_thread_.emplace(thread_.size());
  }

  void take_event(Watch& op, bool is_point_to_point) {
    const std::lock_guard lock(callers_);
    if (exiting_) return;
    collect_freed();
    pool_.lend(op, is_point_to_point);
  }

  /// False if the caller still has the event.
  bool follow(const Watch& op) {
    if (runtime_.record(op.event, op.stream) != 0) return false;
    const std::lock_guard lock(callers_);
    return !exiting_ && poller_.try_send(op);
  }

  void give_back(const Watch& op) {
    const std::lock_guard lock(callers_);
    pool_.take_back(op);
  }

  void release(HcclComm comm) {
    await_last_poll(comm, [&](Release release) {
      const std::lock_guard lock(callers_);
      return poller_.try_send(std::move(release));
    });
    const std::lock_guard lock(callers_);
    if (exiting_) return;
    collect_freed();
    pool_.release(comm);
  }

  /// The runtime's own destructors run next, so nothing may call it afterwards.
  void stop() {
    if (exiting_.exchange(true)) return;
    exit_thread_->run([](void* self) { static_cast<Completions*>(self)->stop_poller(); }, this);
  }

 private:
  static constexpr std::chrono::seconds patience{2};
  /// Each event is in at most one message, so only releases could ever be refused.
  static constexpr std::size_t mailbox_size = 2 * EventPool::most_in_all;

  void stop_poller() {
    await_last_poll(nullptr, [&](Release release) { return stopper_.try_send(std::move(release)); });
  }

  void collect_freed() {
    for (Watch op; freed_.try_receive(op);) pool_.take_back(op);
  }

  static void await_last_poll(HcclComm comm, auto send) {
    Release release{.comm = comm};
    const std::future<void> done = release.done.get_future();
    if (send(std::move(release))) done.wait_for(patience);
  }

  const EventRuntime runtime_;
  std::atomic<bool> exiting_ = false;
  runtime::Mailbox<PollerMessage> inbox_{mailbox_size};
  runtime::Mailbox<Watch> freed_{mailbox_size};
  runtime::Sender<Watch> freer_{freed_};  ///< The poller's.
  /// It needs no lock, which a thread whose signal handler calls `exit` might be holding.
  runtime::Sender<PollerMessage> stopper_{inbox_};

  std::mutex callers_;  ///< Lets the job's threads share the two below. The poller never takes it.
  EventPool pool_;
  runtime::Sender<PollerMessage> poller_{inbox_};

  runtime::ThreadPool thread_{"hccl-diag-poll", 1};
  std::optional<runtime::ExitThread> exit_thread_;  ///< Made once nothing else can throw.
};

constinit std::atomic<Completions*> running = nullptr;

Completions* start_completions() {
  const Environment environment;
  const std::uint64_t every = environment.number("HCCL_DIAG_COMPLETION", {0, UINT32_MAX}, 0);
  if (every == 0 || environment.string("HCCL_DIAG_OUTPUT").empty()) return nullptr;
  const std::optional<EventRuntime> runtime = EventRuntime::find();
  if (!runtime) {
    warn("HCCL_DIAG_COMPLETION: the job has loaded no Ascend runtime with events, so only launches are recorded");
    return nullptr;
  }
  // The child of a fork has no poller, and cannot use its parent's device.
  ::pthread_atfork(nullptr, nullptr, [] { running = nullptr; });
  return new Completions(*runtime, every);
}

/// Null if ops are not followed.
Completions* completions() {
  // Unlike a function's static, this lets the child of a fork go on if the parent was in the middle of it.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  ::pthread_once(&once, [] { runtime::contain_faults([] { running = start_completions(); }); });
  return running.load(std::memory_order_acquire);
}

/// Exit handlers run in reverse. By an op's launch the host library has set its own, so our last poll is still
/// recorded.
void stop_at_exit() {
  static constinit std::atomic<bool> is_set = false;
  if (is_set.exchange(true)) return;
  std::atexit([] {
    if (Completions* current = running) runtime::contain_faults([&] { current->stop(); });
  });
}

}  // namespace

void take_event(Watch& op, bool is_point_to_point) noexcept {
  Completions* const current = completions();
  if (current != nullptr && op.comm != nullptr) {
    runtime::contain_faults([&] { current->take_event(op, is_point_to_point); });
  }
}

void follow(const Watch& op) noexcept {
  Completions* const current = running;
  if (current == nullptr) return;
  stop_at_exit();
  runtime::contain_faults([&] {
    if (current->follow(op)) return;
    end_followed_op(op, HCCL_DIAG_RELEASED);
    current->give_back(op);
  });
}

void give_back(const Watch& op) noexcept {
  if (Completions* current = running) runtime::contain_faults([&] { current->give_back(op); });
}

void release(HcclComm comm) noexcept {
  Completions* const current = running;
  if (current != nullptr && comm != nullptr) runtime::contain_faults([&] { current->release(comm); });
}

}  // namespace hccl_diag::completion
