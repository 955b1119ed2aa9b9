// What one window of a job's time shows about its speed. The evidence of consecutive windows adds up to the job's.
// Ranks are global, and times are in nanoseconds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/counters/counter_totals.hpp"
#include "analysis/slow/findings.hpp"
#include "analysis/slow/links.hpp"
#include "analysis/slow/op_costs.hpp"
#include "analysis/slow/steps.hpp"

namespace hccl_diag::collectives {

struct RankEvidence {
  Rank rank = 0;
  RankTimes times;
  /// Its extra work over its peers in each of `SlowEvidence::bins`, or NaN where that is unknown.
  std::vector<float> excess;
  /// How much later than its peers it arrived at ops. It is 0 unless it could have been held up in other ops.
  double passed_on = 0;
  std::uint32_t stage = 0;  ///< See `Peers`. Both are 0 in a job without pipelines.
  std::uint32_t pipeline = 0;
};

/// The gains of replays in which no single rank or link is fixed. See `WhatIf`.
struct Imbalances {
  Finding stages{.kind = Finding::Kind::stage};
  Finding uneven_work{.kind = Finding::Kind::uneven_work};
  double sharing_gain = 0;
  double balancing_gain = 0;
  double crowding = 0;  ///< The time that a typical rank's own work lost for want of a core.
};

struct SlowEvidence {
  TakenAt basis = TakenAt::launch;  ///< With launch times, nothing was replayed.
  std::string clocks;               ///< See `Clocks::describe`.
  std::optional<double> clock_error;
  std::vector<Period> bins;  ///< Consecutive periods on the job's clock.
  double span = 0;
  double known = 0;             ///< The part of `span` in which the mean rank's work could be compared.
  double replay_deviation = 0;  ///< How far the unchanged replay ended from the recording.
  bool ends_inside_op = false;
  bool has_unmatched_calls = false;

  std::vector<RankEvidence> ranks;  ///< Sorted by rank.
  std::vector<Straggler> stragglers;
  Imbalances imbalances;
  Links links;
  OpCosts ops;
  Steps steps;
  std::vector<CounterTotals> counters;

  void merge(SlowEvidence later);
  /// The rank must be one of `ranks`.
  const RankEvidence& of(Rank rank) const;
  /// The rank's excess within the period, or NaN if none of the period is known.
  double excess_within(const RankEvidence& rank, const Period& period) const;
};

SlowEvidence gather_evidence(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits);
SlowEvidence gather_evidence(const Job& job);

}  // namespace hccl_diag::collectives
