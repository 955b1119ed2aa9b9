#include "actors/disk/disk_thread.hpp"

#include <fcntl.h>
#include <pthread.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "actors/disk/private_descriptors.hpp"
#include "actors/runtime/faults.hpp"
#include "support/beat.hpp"
#include "support/signals_blocked.hpp"
#include "support/text.hpp"

namespace hccl_diag::actors {
namespace {

using capture::CaptureBackend;

/// Under load the thread is woken before its next beat, while the events are still in the processor's cache.
constexpr std::uint64_t bytes_worth_waking_for = 256 << 10;

/// A disk that crawls never counts as stalled, and could take minutes over a full queue while the job waits.
constexpr runtime::Duration longest_wait = std::chrono::seconds(5);

std::uint64_t cpu_ns_of_this_thread() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

}  // namespace

DiskThread::DiskThread(const capture::CaptureWriter::Options& options, CaptureLevel level, Links links)
    : options_(options),
      links_(std::move(links)),
      backend_(for_own_thread(options), links_.loss, links_.ring),
      reserved_("/", O_PATH) {
  if (level != CaptureLevel::tasks) backend_.note_level({options.process.start.ticks, level});
  const auto relay = [this](std::string_view warning) { relay_warning(warning); };
  backend_.obey(capture::LevelControl::in_directory(level, options.directory, relay), links_.set_level);
  const AllSignalsBlocked blocked;
  thread_ = std::thread([this] { run(); });
}

DiskThread::~DiskThread() {
  is_destroyed_ = is_stopped_ = true;
  wake();
  thread_.join();
}

void DiskThread::deliver(const Delivery& delivery) {
  if (queue_.is_full()) await([this] { return !queue_.is_full(); });
  if (queue_.add(delivery)) {
    events_queued_ += delivery.events.size();
  } else {
    count_as_unwritten(delivery.events.size());
  }
  if (queue_.bytes_added() - bytes_at_wake_ >= bytes_worth_waking_for) wake();
}

void DiskThread::flush() {
  const std::uint64_t asked = ++flushes_asked_;
  flush_timed_out_ = !await([&] { return flushes_done_ >= asked; });
}

Backend::TimePoint DiskThread::tick(TimePoint now) {
  if (is_parked_ && (work_.value() == 0 || queue_.bytes_added() != queue_.bytes_taken())) wake();
  watch(now);
  return sign_of_life_due_;
}

void DiskThread::finish(const Exit& exit) {
  if (links_.ring != nullptr) links_.ring->note_exit(exit);
  exit_ = exit;
  is_finishing_ = true;
  if (!await([this] { return is_stopped_.load(); })) give_up();
}

void DiskThread::give_up() {
  if (is_stopped_.exchange(true)) return;
  links_.loss.unwritten_events += events_queued_ - backend_.events_settled();
  options_.warn(text("{}: gave up on a disk that has stalled or is too slow; {} events were not written",
                     options_.directory, links_.loss.unwritten_events.load()));
}

void DiskThread::wake() {
  bytes_at_wake_ = queue_.bytes_added();
  work_.notify();
}

bool DiskThread::await(const std::function<bool()>& is_done) {
  wake();
  for (runtime::Duration waited{};;) {
    const std::uint32_t seen = work_done_.value();
    const bool done = is_done();
    watch(runtime::Clock::now());
    if (done || has_stalled() || waited >= longest_wait) return done;
    const TimePoint from = runtime::Clock::now();
    work_done_.wait(seen, runtime::longest_slice);
    waited += std::min<runtime::Duration>(runtime::Clock::now() - from, runtime::longest_slice);
    ++links_.progress;
  }
}

// The reporter comes here at least once in each period of the sign of life. A longer pause means that the whole process
// was suspended, which is no stall.
void DiskThread::watch(TimePoint now) {
  const auto elapsed = std::min<runtime::Duration>(now - last_watched_, CaptureBackend::sign_of_life_period);
  const std::uint64_t steps = steps_;
  const bool has_progressed = std::exchange(steps_seen_, steps) != steps;
  without_progress_ = has_progressed ? runtime::Duration::zero() : without_progress_ + elapsed;
  last_watched_ = now;

  if (now >= sign_of_life_due_) {
    if (links_.ring != nullptr) links_.ring->note_alive(options_.now());
    sign_of_life_due_ = next_beat(now, CaptureBackend::sign_of_life_period);
  }
  for (std::string warning; warnings_.try_dequeue_from_producer(warner_, warning);) options_.warn(warning);
}

void DiskThread::count_as_unwritten(std::uint64_t events) {
  links_.loss.unwritten_events += events;
  if (events == 0 || std::exchange(has_warned_, true)) return;
  options_.warn(text("{}: the disk has made no progress for 2 s; the job goes on, and lost events are counted",
                     options_.directory));
}

capture::CaptureWriter::Options DiskThread::for_own_thread(capture::CaptureWriter::Options options) {
  options.warn = [this](std::string_view warning) { relay_warning(warning); };
  if (options.cost) {
    options.cost = [of_others = options.cost] {
      OwnCost cost = of_others();
      cost.thread_ns += cpu_ns_of_this_thread();
      return cost;
    };
  }
  return options;
}

// This thread has no standard error.
void DiskThread::relay_warning(std::string_view warning) { warnings_.enqueue(warner_, std::string(warning)); }

void DiskThread::run() {
  pthread_setname_np(pthread_self(), "hccl-diag-disk");
  use_private_descriptors(reserved_.number());
  while (work_.value() == 0) work_.wait(0, std::chrono::hours(1));

  while (!is_stopped_) {
    const std::uint32_t seen = work_.value();
    const std::uint64_t flushes = flushes_asked_;
    const bool finishes = is_finishing_;
    const bool had_work = write_queued();
    TimePoint due = runtime::Clock::now() + CaptureBackend::commit_period;
    step([&] { due = backend_.tick(runtime::Clock::now()); });
    if (finishes) {
      step([this] { backend_.finish(exit_); });
      is_stopped_ = true;
    } else if (flushes != flushes_done_) {
      step([this] { backend_.flush(); });
      flushes_done_ = flushes;
    }
    work_done_.notify();

    const TimePoint now = runtime::Clock::now();
    is_parked_ = !had_work;
    if (had_work || queue_.bytes_added() != queue_.bytes_taken()) {
      due = std::min(due, next_beat(now, CaptureBackend::commit_period));
    }
    if (due > now) work_.wait(seen, due - now);
  }
  // The lifecycle thread counts this one among ours for as long as the process lives.
  for (std::uint32_t seen = work_.value(); !is_destroyed_; seen = work_.value())
    work_.wait(seen, std::chrono::hours(1));
}

// It takes only what is there already, so that a busy job cannot put off the tick.
bool DiskThread::write_queued() {
  const std::uint64_t end = queue_.bytes_added();
  const Overloaded write_one{[this](const Samples& samples) { backend_.deliver_samples(samples); },
                             [this](const QueuedEvents& queued) {
                               backend_.deliver({.comm = queued.comm,
                                                 .opened = queued.opened,
                                                 .closed = queued.closed,
                                                 .dropped_calls = queued.dropped_calls,
                                                 .events = queued.events});
                             }};
  bool had_work = false;
  for (QueuedWrite write; queue_.bytes_taken() < end && queue_.try_take(write); had_work = true) {
    const bool is_written = step([&] { std::visit(write_one, write); });
    const auto* const queued = std::get_if<QueuedEvents>(&write);
    if (!is_written && queued != nullptr && !is_stopped_) links_.loss.abandoned_messages += queued->events.size();
  }
  return had_work;
}

bool DiskThread::step(const std::function<void()>& work) {
  if (is_stopped_) return false;
  ++steps_;
  const bool succeeded = runtime::contain_faults(work);
  if (!succeeded && !std::exchange(has_faulted_, true)) {
    runtime::contain_faults([this] { relay_warning("some events could not be encoded; the job goes on"); });
  }
  ++steps_;
  return succeeded;
}

}  // namespace hccl_diag::actors
