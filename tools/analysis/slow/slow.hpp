// Why a job is slow: everything that `slow`, `diff` and `report` say about time.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/counters/causes.hpp"
#include "analysis/slow/links.hpp"
#include "analysis/slow/op_costs.hpp"
#include "analysis/slow/steps.hpp"
#include "analysis/slow/stragglers.hpp"

namespace hccl_diag::collectives {

enum class SlowVerdict : std::uint8_t {
  straggler,
  slow_link,  ///< And no straggler that costs more.
  slowdown,   ///< Steps got longer, through no single rank or link.
  healthy,
  unknown,
};

/// The word of `--json`.
std::string_view name_of(SlowVerdict verdict);

/// Some ranks of one role all work much longer than those of another, as an overloaded pipeline stage does.
struct Imbalance {
  std::vector<Rank> ranks;
  double ratio = 0;  ///< Of their own time to the other ranks'.
};

struct SlowAnalysis {
  SlowVerdict verdict = SlowVerdict::unknown;
  Clocks clocks;
  Rounds rounds;
  bool from_launch_gaps = false;  ///< Then nothing is known of wait and transfer.
  double known_share = 0;         ///< Of all ranks' time in `rounds`, the part that could be compared.

  std::vector<RankTimes> times;  ///< By place in `Job::ranks`.
  std::vector<double> lateness;  ///< Likewise. See `MembershipSplits::lateness`.
  Stragglers stragglers;
  std::vector<Diagnosis> causes;  ///< Of each culprit.
  std::vector<Rank> victims;      ///< Late too, but only because they had waited.
  std::vector<Rank> crowded_out;  ///< Late, but by no more than a crowded host explains. See `Diagnosis::is_crowding`.
  std::optional<Imbalance> imbalance;
  Links links;
  OpCosts ops;

  Steps steps;
  std::optional<Slowdown> slowdown;
  std::vector<Rank> slowdown_culprits;  ///< Those of the culprits that account for it.

  /// In nanoseconds. A rank that is no culprit costs 0.
  double span() const { return rounds.length(rounds.all()); }
  double excess_of(std::size_t place) const { return sum_over(stragglers.excess[place], rounds.all()); }
  double cost_of(std::size_t place) const;
};

SlowAnalysis analyse_slowness(const Job& job);

}  // namespace hccl_diag::collectives
