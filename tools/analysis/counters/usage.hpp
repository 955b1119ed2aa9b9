// Where a thread's time went between its samples.
#pragma once

#include <map>
#include <vector>

#include "job/rank_record.hpp"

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

}  // namespace hccl_diag::collectives
