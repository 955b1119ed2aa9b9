// Why a job is slow: the conclusions that `slow`, `diff` and `report` draw from its evidence.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/slow/evidence.hpp"

namespace hccl_diag::collectives {

enum class SlowVerdict : std::uint8_t {
  straggler,
  slow_link,  ///< A link is slow, and no straggler costs more.
  imbalance,  ///< Much time is lost to waiting, through no single rank or link.
  slowdown,   ///< Steps got longer, and none of the causes above explains it.
  healthy,
  unknown,
};

/// Returns the spelling that `--json` uses.
std::string_view name_of(SlowVerdict verdict);

/// The verdict and its findings. Lists of stragglers, links and findings have the costliest first, and lists of ranks
/// are sorted.
struct SlowAnalysis : SlowEvidence {
  SlowVerdict verdict = SlowVerdict::unknown;
  std::vector<Finding> findings;
  std::vector<Straggler> culprits;
  std::vector<Straggler> stalls;  ///< One-off delays that are too small a part of the job to be blamed.
  /// These ranks are slow, but the job mostly waits for something else meanwhile.
  std::vector<Straggler> masked;
  std::vector<Rank> suspects;     ///< They may be at fault, but the data cannot show it.
  std::vector<Rank> victims;      ///< These ranks are late only because they had waited for a culprit.
  std::vector<Rank> crowded_out;  ///< These ranks are late by no more than a crowded host explains.
  bool is_crowded = false;        ///< Work was uneven, but by no more than a crowded host explains.
  std::optional<Slowdown> slowdown;
  std::vector<Rank> slowdown_culprits;  ///< The culprits that account for the slowdown.

  bool has_launch_times_only() const { return basis == TakenAt::launch; }
  double known_share() const { return span > 0 ? known / span : 0; }
  /// These two are NaN where nothing was replayed.
  double balanced_speedup() const;
  double replay_error() const;
  double excess_of(Rank rank) const;
  /// A rank that is no culprit costs 0.
  double cost_of(Rank rank) const;
};

/// Draws the verdict from the evidence. `job` may be an outline without calls, since it only tells which ranks there
/// are and on which hosts.
SlowAnalysis conclude(SlowEvidence evidence, const Job& job);

inline SlowAnalysis analyse_slowness(const Job& job) { return conclude(gather_evidence(job), job); }

}  // namespace hccl_diag::collectives
