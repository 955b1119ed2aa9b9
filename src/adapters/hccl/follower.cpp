#include "adapters/hccl/follower.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <ctime>

#include "actors/runtime/lifecycle_thread.hpp"
#include "actors/runtime/loops.hpp"
#include "actors/runtime/wait_limits.hpp"
#include "adapters/hccl/hccl_calls.hpp"
#include "support/environment.hpp"

namespace hccl_diag::wrapper {
namespace {

constinit std::atomic<Follower*> the_follower = nullptr;

void report_card_time(const cards::FollowedOp& op, const CardTime& seen) {
  HcclDiagCardTime time = HCCL_DIAG_CARD_TIME_INIT;
  time.stage = static_cast<std::uint32_t>(seen.stage);
  time.stream = seen.stream;
  time.clock = seen.clock;
  time.card_ns = seen.card_ns;
  time.not_before = seen.not_before;
  time.seen = seen.time;
  hccl_diag_op_on_card(op.comm, op.token, &time);
}

void post_note(HcclComm comm, CardNoteKind kind, std::int32_t code = 0) {
  hccl_diag_card_note(comm, static_cast<std::uint32_t>(kind), code);
}

cards::Poller::Links links_to_capture() {
  return {.now = hccl_diag_now,
          .report = report_card_time,
          .release = release_op,
          .note = post_note,
          .after_poll = [counted = std::uint64_t{0}]() mutable {
            timespec time{};
            ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
            const auto total = static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
            hccl_diag_add_cost(0, total - std::exchange(counted, total));
          }};
}

Follower* start_follower() {
  const Environment environment;
  if (environment.string("HCCL_DIAG_OUTPUT").empty()) return nullptr;
  const auto every = static_cast<std::uint32_t>(environment.number("HCCL_DIAG_COMPLETION", {0, UINT32_MAX}, 0));
  // The child of a fork has no poller, and cannot use its parent's device.
  ::pthread_atfork(nullptr, nullptr, [] { the_follower = nullptr; });
  const auto runtime = cards::EventRuntime::bind(find_anywhere);
  dlerror();  // Our failed searches are not the job's errors.
  return new Follower(runtime, every);
}

}  // namespace

struct Follower::Polling {
  static constexpr std::size_t inbox_size = 1024;

  explicit Polling(const cards::EventRuntime& runtime) : queues(runtime) {
    runtime::spawn(thread.context(),
                   runtime::run_actor(cards::Poller(runtime, queues, is_parked, links_to_capture()), inbox));
    lifecycle_thread.emplace(thread.size());
  }

  /// Messages are rare, so each gets a sender of its own, and callers share none.
  bool send(cards::PollerMessage message) {
    return runtime::Sender<cards::PollerMessage>(inbox).try_send(std::move(message));
  }

  void await(cards::Release release) {
    const std::future<void> done = release.done.get_future();
    if (send(std::move(release))) done.wait_for(runtime::stall_limit);
  }

  cards::StreamQueues queues;
  std::atomic<bool> is_parked = true;
  runtime::Mailbox<cards::PollerMessage> inbox{inbox_size};
  runtime::ThreadPool thread{"hccl-diag-poll", 1};
  std::optional<runtime::LifecycleThread> lifecycle_thread;  ///< Made once nothing else can throw.
};

Follower* Follower::get() noexcept {
  if (Follower* const follower = find()) return follower;
  // Unlike a function's static, this lets the child of a fork go on if the parent was in the middle of it.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  ::pthread_once(&once, [] { runtime::contain_faults([] { the_follower = start_follower(); }); });
  return find();
}

Follower* Follower::find() noexcept { return the_follower.load(std::memory_order_acquire); }

Follower::Follower(const cards::EventRuntime& runtime, std::uint32_t every) : runtime_(runtime), every_(every) {
  if (every != 0 && runtime.has_events())
    runtime::contain_faults([&] { polling_ = std::make_unique<Polling>(runtime); });
}

Follower::~Follower() = default;

std::uint32_t Follower::every() const {
  return polling_ == nullptr || polling_->queues.is_stopped() || is_exiting_ ? 0 : every_;
}

std::uint8_t Follower::number_of(cards::Stream stream) {
  const std::uintptr_t key = reinterpret_cast<std::uintptr_t>(stream) + 1;
  for (std::size_t index = 0; index < std::size(streams_); ++index) {
    std::uintptr_t held = streams_[index].load(std::memory_order_relaxed);
    if (held == 0 && streams_[index].compare_exchange_strong(held, key)) held = key;
    if (held == key) return static_cast<std::uint8_t>(index + 1);
  }
  return 0;
}

void Follower::tell_what_is_missing(HcclComm recorded_on) {
  if (has_told_.load(std::memory_order_relaxed) || has_told_.exchange(true)) return;
  if (every_ != 0 && !runtime_.has_events()) post_note(recorded_on, CardNoteKind::no_events);
  if (runtime_.capture_state == nullptr && find_wrapped("aclmdlRIExecuteAsync") != nullptr) {
    post_note(recorded_on, CardNoteKind::no_capture_info);
  }
  dlerror();
}

cards::StreamQueues::Recorded Follower::record(HcclComm comm, cards::Stream stream, cards::Watch watch) noexcept {
  cards::StreamQueues::Recorded result;
  if (is_exiting_) return result;
  runtime::contain_faults([&] {
    HcclComm recorded_on = watch.op.comm;
    result = polling_->queues.record(comm, stream, std::move(watch));
    if (polling_->is_parked && polling_->is_parked.exchange(false)) polling_->inbox.doorbell().ring();
    if (result.is_first) {
      stop_at_exit();
      polling_->send(cards::LauncherCores{cards::cores_of_this_thread()});
    }
    if (result.error != 0) post_note(recorded_on, CardNoteKind::stopped, result.error);
    if (result.is_spare && !ran_out_.exchange(true)) post_note(recorded_on, CardNoteKind::out_of_events);
  });
  return result;
}

void Follower::release(cards::Release release) noexcept {
  if (polling_ != nullptr && !is_exiting_) runtime::contain_faults([&] { polling_->await(std::move(release)); });
}

void Follower::probe() noexcept {
  if (polling_ != nullptr && !is_exiting_) runtime::contain_faults([&] { polling_->send(cards::Probe()); });
}

void Follower::resume() {
  if (polling_ != nullptr) polling_->queues.set_stopped(false);
}

// Exit handlers run in reverse. By an op's launch the host library has set its own, so our last poll is still recorded.
// The runtime's destructors run next, so nothing may call it afterwards.
void Follower::stop_at_exit() {
  if (!stops_at_exit_.exchange(true)) std::atexit(stop);
}

void Follower::stop() noexcept {
  Follower* const self = find();
  if (self == nullptr || !self->stops_at_exit_ || self->is_exiting_.exchange(true)) return;
  const auto last_poll = [self] { self->polling_->await({.is_last = true}); };
  runtime::contain_faults([&] { self->polling_->lifecycle_thread->run(last_poll); });
}

void release_op(const cards::FollowedOp& op) {
  HcclDiagOpEnd end = HCCL_DIAG_OP_END_INIT;
  end.outcome = HCCL_DIAG_RELEASED;
  hccl_diag_op_end(op.comm, op.token, &end);
}

}  // namespace hccl_diag::wrapper
