#include "counters/thread_set.hpp"

#include <algorithm>

namespace hccl_diag::counters {
namespace {

constexpr std::uint64_t quiet_enough_to_replace = 100;

/// What has no figures is repeated only so often that each segment of a capture is likely to have the reason.
constexpr std::uint64_t samples_per_reminder = 64;

}  // namespace

void ThreadSet::note_active(ThreadId thread) {
  if (const auto known = std::ranges::find(threads_, thread, &Thread::id); known != threads_.end()) {
    known->quiet_samples = 0;
    return;
  }
  if (threads_.size() == max_threads) {
    const auto quietest = std::ranges::max_element(threads_, {}, &Thread::quiet_samples);
    if (quietest->quiet_samples < quiet_enough_to_replace) return;
    threads_.erase(quietest);
  }
  threads_.push_back({.id = thread, .figures = ThreadSource(thread)});
}

Samples ThreadSet::sample() {
  Samples samples;
  for (auto thread = threads_.begin(); thread != threads_.end();) {
    thread = sample(*thread, samples) ? thread + 1 : threads_.erase(thread);
  }
  return samples;
}

bool ThreadSet::sample(Thread& thread, Samples& samples) {
  std::optional<ThreadSample> now = thread.figures.read();
  // Opening the first event can take the kernel many milliseconds, so the figures are read again afterwards.
  if (now && !thread.perf && !settings_.groups.empty()) {
    thread.perf = std::make_unique<PerfSource>(settings_.groups, settings_.slots, thread.id, *names_);
    now = thread.figures.read();
  }
  if (!now) return false;
  now->time = clock_();
  samples.threads.push_back(*now);
  ++thread.quiet_samples;

  const bool reminder_due = thread.samples++ % samples_per_reminder == 0;
  if (thread.perf) thread.perf->sample(*now, reminder_due, samples.counters);
  if (!reminder_due) return true;
  for (const auto& [figure, reason] : thread.figures.missing()) {
    samples.counters.push_back({.time = now->time,
                                .thread = thread.id,
                                .name = names_->intern(figure),
                                .reason = names_->intern(reason),
                                .state = CounterState::unavailable});
  }
  return true;
}

}  // namespace hccl_diag::counters
