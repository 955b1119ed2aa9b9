#include "analysis/counters/usage.hpp"
#include <algorithm>
#include <bit>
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

namespace {

/// The classes of gap, and then all other time.
constexpr std::size_t other_time = GapUsage::class_count;
constexpr std::size_t part_count = other_time + 1;
using PartTimes = std::array<double, part_count>;

constexpr int fitting_rounds = 2000;
/// Each part is also credited with this many nanoseconds at the thread's mean rate. So parts that always come together
/// come out alike, instead of far apart by chance.
constexpr double pull_to_mean = 5e5;

std::size_t class_of(const HostGap& gap) {
  constexpr int shortest_bits = 15;  // About 33 us.
  return std::min<std::size_t>(std::bit_width(gap.period.length() >> shortest_bits), GapUsage::class_count - 1);
}

/// Finds each part's usage per nanosecond, by least squares with no rate below 0.
class RateFit {
 public:
  void add(const PartTimes& times, const UsageWindow& window) {
    const auto length = static_cast<double>(window.period.length());
    total_.add(window.usage);
    for (std::size_t part = 0; part < part_count; ++part) {
      if (times[part] == 0) continue;
      const double weight = times[part] / length;
      seen_[part].add(window.usage, weight);
      for (std::size_t other = 0; other < part_count; ++other) together_[part][other] += weight * times[other];
    }
  }

  const Usage& total() const { return total_; }

  /// A part that no window holds gets none.
  std::array<Usage, part_count> rates() const {
    std::vector<std::size_t> parts;
    for (std::size_t part = 0; part < part_count; ++part) {
      if (together_[part][part] > 0) parts.push_back(part);
    }
    std::array<Usage, part_count> rates{};
    for (const auto figure : Usage::figures) {
      for (int round = 0; round < fitting_rounds; ++round) {
        for (const std::size_t part : parts) {
          double unexplained = seen_[part].*figure + pull_to_mean * total_.*figure / total_.time();
          for (const std::size_t other : parts) {
            if (other != part) unexplained -= together_[part][other] * rates[other].*figure;
          }
          rates[part].*figure = std::max(0.0, unexplained / (together_[part][part] + pull_to_mean));
        }
      }
    }
    return rates;
  }

 private:
  Usage total_;
  std::array<Usage, part_count> seen_{};
  std::array<PartTimes, part_count> together_{};
};

/// `gaps` are the thread's own.
RateFit fit_windows(std::span<const UsageWindow> windows, std::span<const HostGap> gaps) {
  const Period all{gaps.front().period.begin, gaps.back().period.end};
  RateFit fit;
  for (const UsageWindow& window : windows) {
    if (!window.period.overlaps(all)) continue;
    while (gaps.size() > 1 && gaps.front().period.end <= window.period.begin) gaps = gaps.subspan(1);
    PartTimes times{};
    times[other_time] = static_cast<double>(window.period.length());
    for (auto gap = gaps.begin(); gap != gaps.end() && gap->period.begin < window.period.end; ++gap) {
      const auto shared = static_cast<double>(gap->period.intersection(window.period).length());
      times[class_of(*gap)] += shared;
      times[other_time] -= shared;
    }
    fit.add(times, window);
  }
  return fit;
}

}  // namespace

std::vector<HostGap> host_gaps(const Job& job, std::size_t rank_index, const Clocks& clocks, const Splits& splits,
                               Period within) {
  const RankRecord& rank = job.ranks[rank_index];
  std::vector<std::pair<Period, ThreadId>> held;
  for_each_call(rank, [&](const CallRef& ref) {
    const Call& call = *ref.call;
    const ThreadId thread = rank.shape_of(call).thread;
    const Period blocked = call.taken_at == TakenAt::card ? Period() : splits.blocked(rank, ref);
    if (!blocked.empty()) held.emplace_back(blocked, thread);
    if (call.begin == 0 || blocked.contains(call.begin)) return;
    held.push_back({{call.begin, std::max(call.begin, call.state == CallState::launch_only ? call.end : 0)}, thread});
  });
  for (const Track& track : rank.tracks) {
    for (const Span& span : track.spans) {
      const bool is_wait = span.kind == SpanKind::card_wait || span.kind == SpanKind::unseen_wait;
      if (is_wait && track.kind == Track::Kind::thread && span.end != 0)
        held.push_back({{span.begin, span.end}, track.id});
    }
  }
  std::ranges::sort(held, {}, [](const auto& entry) { return entry.first.begin; });

  std::vector<HostGap> gaps;
  Time free_from = end_of_time;
  for (const auto& [period, thread] : held) {
    if (period.begin > free_from && within.contains(clocks.to_job(rank_index, period.begin))) {
      gaps.push_back({{free_from, period.begin}, thread});
    }
    free_from = free_from == end_of_time ? period.end : std::max(free_from, period.end);
  }
  return gaps;
}

void GapUsage::add(const GapUsage& other, double times) {
  for (std::size_t index = 0; index < class_count; ++index) {
    classes[index].count += times * other.classes[index].count;
    classes[index].time += times * other.classes[index].time;
    classes[index].usage.add(other.classes[index].usage, times);
  }
  overall.add(other.overall, times);
}

GapUsage usage_in_gaps(std::span<const HostGap> gaps, const std::map<ThreadId, ThreadUsage>& threads) {
  GapUsage result;
  std::map<ThreadId, std::vector<HostGap>> by_thread;
  for (const HostGap& gap : gaps) {
    GapClass& own = result.classes[class_of(gap)];
    ++own.count;
    own.time += static_cast<double>(gap.period.length());
    by_thread[gap.thread].push_back(gap);
  }
  for (const auto& [id, own_gaps] : by_thread) {
    const auto thread = threads.find(id);
    if (thread == threads.end() || !thread->second.tells_why_off_cpu()) continue;
    const RateFit fit = fit_windows(thread->second.windows, own_gaps);
    result.overall.add(fit.total());
    const std::array<Usage, part_count> rates = fit.rates();
    for (const HostGap& gap : own_gaps) {
      const Usage& rate = rates[class_of(gap)];
      if (rate.time() > 0) result.classes[class_of(gap)].usage.add(rate, gap.period.length() / rate.time());
    }
  }
  return result;
}

}  // namespace hccl_diag::collectives
