// Where a thread's time went between its samples.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>
#include "job/rank_record.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// Times are in nanoseconds, and the first three add up to the time that has passed.
struct Usage {
  double cpu = 0;
  double run_queue = 0;
  double blocked = 0;
  double system = 0;  ///< The part of `cpu` in the kernel.
  double minor_faults = 0;
  double major_faults = 0;

  static constexpr double Usage::*figures[] = {&Usage::cpu,    &Usage::run_queue,    &Usage::blocked,
                                               &Usage::system, &Usage::minor_faults, &Usage::major_faults};

  double time() const { return cpu + run_queue + blocked; }
  void add(const Usage& other, double times = 1) {
    for (const auto figure : figures) this->*figure += times * other.*figure;
  }
};

/// From one sample to the next.
struct UsageWindow {
  Period period;
  Usage usage;
  double switches = 0;
};

struct ThreadUsage {
  std::vector<UsageWindow> windows;  ///< By time.
  /// Without the kernel's figure, the time off a CPU is divided as the thread's context switches are, if those are
  /// known.
  bool has_run_queue = true;
  bool has_faults = true;
  bool has_switches = true;

  bool tells_why_off_cpu() const { return has_run_queue || has_switches; }
};

/// Each thread that was sampled at least twice.
std::map<ThreadId, ThreadUsage> usage_by_thread(const RankRecord& rank);

// What a rank's threads did in the gaps between its calls. Samples come by the clock, so a window between two of them
// holds a mixture of calls and gaps. But the mixture varies, and from that each part's rates can be told apart.

/// The time before a call in which no call held up the rank.
struct HostGap {
  Period period;
  ThreadId thread = 0;  ///< The thread that made the call.
};

/// Returns the rank's gaps in order of time. It takes those that end in `within`, which is on the job's clock.
std::vector<HostGap> host_gaps(const Job& job, std::size_t rank_index, const Clocks& clocks, const Splits& splits,
                               Period within);

/// Gaps of about one length.
struct GapClass {
  double count = 0;
  double time = 0;
  Usage usage;  ///< Lacks the gaps of threads that have no samples.
};

struct GapUsage {
  static constexpr std::size_t class_count = 32;

  std::array<GapClass, class_count> classes;  ///< Each class holds gaps twice as long as the one before.
  Usage overall;                              ///< The usage of the sampled threads, including their time in calls.

  void add(const GapUsage& other, double times);
};

GapUsage usage_in_gaps(std::span<const HostGap> gaps, const std::map<ThreadId, ThreadUsage>& threads);

}  // namespace hccl_diag::collectives
