// What the sampler reads of a thread. All figures are totals, so a lost sample costs only resolution.
#pragma once

#include <cstdint>
#include <vector>

#include "events/ids.hpp"

namespace hccl_diag {

/// What the kernel tells any process about its own threads, counted from the thread's start.
struct ThreadSample {
  Time time = 0;
  std::uint64_t cpu_ns = 0;
  std::uint64_t system_ns = 0;     ///< The part of `cpu_ns` in the kernel, in steps of 10 ms. Goes with `has_faults`.
  std::uint64_t run_queue_ns = 0;  ///< Ready to run, but without a CPU. A wait is added only once it is over.
  std::uint64_t minor_faults = 0;
  std::uint64_t major_faults = 0;
  std::uint64_t voluntary_switches = 0;
  std::uint64_t involuntary_switches = 0;
  ThreadId thread = 0;
  bool has_run_queue = false;
  bool has_faults = false;
  bool has_switches = false;

  bool operator==(const ThreadSample&) const = default;
};

enum class CounterState : std::uint8_t {
  counting = 0,
  error = 1,        ///< Its pinned group lost its slots, and its figures have stopped.
  unavailable = 2,  ///< It could not be opened, and has no figures.
};

/// One event of a counter group. Also says why a figure of `ThreadSample` is missing.
struct CounterSample {
  Time time = 0;
  std::uint64_t count = 0;       ///< The raw count, not scaled up for multiplexing.
  std::uint64_t enabled_ns = 0;  ///< The thread's CPU time while the event was wanted.
  std::uint64_t running_ns = 0;  ///< The part of that in which it had a slot.
  ThreadId thread = 0;
  NameId name = NameId::none;
  NameId reason = NameId::none;  ///< For a state other than `counting`.
  std::uint8_t group = 0;        ///< From 1, in the order given. 0 for a figure of `ThreadSample`.
  std::uint8_t index = 0;        ///< Its index among the events of all groups.
  CounterState state = CounterState::counting;

  bool operator==(const CounterSample&) const = default;
};

struct Samples {
  std::vector<ThreadSample> threads;
  std::vector<CounterSample> counters;
};

}  // namespace hccl_diag
