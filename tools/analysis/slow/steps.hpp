// The job's training steps, and when they got slower.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives {

struct StepTime {
  std::uint64_t number = 0;
  Period period;  ///< By the job's clock.

  double duration() const { return static_cast<double>(period.length()); }
};

struct Steps {
  std::vector<StepTime> times;  ///< Those whose beginning and end are both known.
  bool inferred = false;        ///< From the repeating sequence of ops, for want of marks. They then count from 0.

  /// 0 without steps.
  double median_duration() const;
  /// The step that spans two windows is lost. Inferred ones are numbered on, past it.
  void merge(const Steps& later);
};

/// As one rank saw them: the first of those with most marks, or else with most calls.
Steps find_steps(const Job& job, const Clocks& clocks);

/// The places at which the repeating part of `sequence` begins anew; empty unless it repeats at least three times.
std::vector<std::size_t> find_repetitions(std::span<const std::uint32_t> sequence);

struct Moments {
  /// There must be a value.
  explicit Moments(std::span<const double> values);

  double mean;
  double variance = 0;
};

/// Whether steps that take `after` on average are significantly longer than those that took `before`.
bool are_longer(const Moments& before, std::size_t before_count, double after, std::size_t after_count);

/// Consecutive steps that took clearly longer than those before them.
struct Slowdown {
  std::size_t first = 0;  ///< Places in `Steps::times`.
  std::size_t last = 0;   ///< The last slow one.
  double before = 0;      ///< The mean step time, in nanoseconds.
  double during = 0;
  bool lasts = false;  ///< It reaches the end of the data.
};

std::optional<Slowdown> find_slowdown(const Steps& steps);

}  // namespace hccl_diag::collectives
