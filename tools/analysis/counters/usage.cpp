#include "analysis/counters/usage.hpp"

#include <algorithm>
#include <utility>

namespace hccl_diag::collectives {
namespace {

double growth(std::uint64_t before, std::uint64_t after) {
  return after > before ? static_cast<double>(after - before) : 0;
}

UsageWindow window_between(const ThreadSample& before, const ThreadSample& after) {
  const double length = growth(before.time, after.time);
  const double preempted = growth(before.involuntary_switches, after.involuntary_switches);
  const double switches = preempted + growth(before.voluntary_switches, after.voluntary_switches);
  Usage usage{.cpu = std::min(length, growth(before.cpu_ns, after.cpu_ns)),
              .run_queue = growth(before.run_queue_ns, after.run_queue_ns),
              .system = growth(before.system_ns, after.system_ns),
              .minor_faults = growth(before.minor_faults, after.minor_faults),
              .major_faults = growth(before.major_faults, after.major_faults)};
  if (!after.has_run_queue && switches > 0) usage.run_queue = (length - usage.cpu) * preempted / switches;
  return {{before.time, after.time}, usage, switches};
}

/// The kernel adds a wait for a CPU only when it is over, so what does not fit into its window belongs to earlier ones.
void divide_time_off_cpu(std::vector<UsageWindow>& windows) {
  double earlier = 0;
  for (auto window = windows.rbegin(); window != windows.rend(); ++window) {
    Usage& usage = window->usage;
    const double off_cpu = static_cast<double>(window->period.length()) - usage.cpu;
    const double waited = usage.run_queue + earlier;
    usage.run_queue = std::min(waited, off_cpu);
    usage.blocked = off_cpu - usage.run_queue;
    earlier = waited - usage.run_queue;
  }
}

}  // namespace

std::map<ThreadId, ThreadUsage> usage_by_thread(const RankRecord& rank) {
  std::map<ThreadId, ThreadUsage> threads;
  std::map<ThreadId, const ThreadSample*> latest;
  for (const ThreadSample& sample : rank.samples.threads) {
    const ThreadSample* before = std::exchange(latest[sample.thread], &sample);
    // CPU time falls when a new thread has the number of an old one.
    if (before == nullptr || sample.time <= before->time || sample.cpu_ns < before->cpu_ns) continue;
    ThreadUsage& thread = threads[sample.thread];
    thread.windows.push_back(window_between(*before, sample));
    thread.has_run_queue &= sample.has_run_queue;
    thread.has_faults &= sample.has_faults;
    thread.has_switches &= sample.has_switches;
  }
  for (auto& [id, thread] : threads) divide_time_off_cpu(thread.windows);
  return threads;
}

}  // namespace hccl_diag::collectives
