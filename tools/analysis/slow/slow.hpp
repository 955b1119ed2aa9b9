// Why a job is slow: the conclusions that `slow`, `diff` and `report` draw from its evidence.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/slow/evidence.hpp"

namespace hccl_diag::collectives {

enum class SlowVerdict : std::uint8_t {
  straggler,
  slow_link,  ///< And no straggler that costs more.
  imbalance,  ///< Much time is lost to waiting, through no single rank or link.
  slowdown,   ///< Steps got longer, through none of these.
  healthy,
  unknown,
};

/// The word of `--json`.
std::string_view name_of(SlowVerdict verdict);

/// Lists of stragglers, links and findings have the costliest first. Lists of ranks are sorted.
struct SlowAnalysis : SlowEvidence {
  SlowVerdict verdict = SlowVerdict::unknown;
  std::vector<Finding> findings;
  std::vector<Straggler> culprits;
  std::vector<Straggler> stalls;  ///< One-off delays that are too small a part of the job to be blamed.
  std::vector<Straggler> masked;  ///< Slow, but the job mostly waits for something else meanwhile.
  std::vector<Rank> suspects;     ///< They may be at fault, but the data cannot show it.
  std::vector<Rank> victims;      ///< Late too, but only because they had waited.
  std::vector<Rank> crowded_out;  ///< Late, but by no more than a crowded host explains.
  bool is_crowded = false;        ///< Work was uneven, but by no more than a crowded host explains.
  std::optional<Slowdown> slowdown;
  std::vector<Rank> slowdown_culprits;  ///< Those of the culprits that account for it.

  bool has_launch_times_only() const { return basis == TakenAt::launch; }
  double known_share() const { return span > 0 ? known / span : 0; }
  /// These two are NaN where nothing was replayed.
  double balanced_speedup() const;
  double replay_error() const;
  double excess_of(Rank rank) const;
  /// A rank that is no culprit costs 0.
  double cost_of(Rank rank) const;
};

/// `job` needs no calls: it only tells which ranks there are, and on which hosts.
SlowAnalysis conclude(SlowEvidence evidence, const Job& job);

inline SlowAnalysis analyse_slowness(const Job& job) { return conclude(gather_evidence(job), job); }

}  // namespace hccl_diag::collectives
