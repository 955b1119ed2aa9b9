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
  std::vector<StepTime> times;  ///< The steps whose beginning and end are both known.
  /// The job marks no steps, so they were inferred from its repeating ops. They then count from 0.
  bool inferred = false;

  /// Returns 0 if there are no steps.
  double median_duration() const;
  /// Appends the steps of the next window. The step that spans the two windows is lost, and inferred steps skip its
  /// number.
  void merge(const Steps& later);
};

/// Returns the steps of one rank: the first of those with most step marks, or else of those with most calls.
Steps find_steps(const Job& job, const Clocks& clocks);

/// Returns the indices at which the repeating part of `sequence` begins anew. It is empty unless that part repeats at
/// least three times.
std::vector<std::size_t> find_repetitions(std::span<const std::uint32_t> sequence);

struct Moments {
  /// `values` must not be empty.
  explicit Moments(std::span<const double> values);

  double mean;
  double variance = 0;
};

/// Whether steps that take `after` on average are significantly longer than those that took `before`.
bool are_longer(const Moments& before, std::size_t before_count, double after, std::size_t after_count);

/// Consecutive steps that took clearly longer than those before them.
struct Slowdown {
  std::size_t first = 0;  ///< The index of the first slow step in `Steps::times`.
  std::size_t last = 0;   ///< The index of the last slow step.
  double before = 0;      ///< The mean step time, in nanoseconds.
  double during = 0;
  bool lasts = false;  ///< It reaches the end of the data.
};

std::optional<Slowdown> find_slowdown(const Steps& steps);

}  // namespace hccl_diag::collectives
