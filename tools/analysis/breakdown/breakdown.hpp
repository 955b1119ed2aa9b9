// Where a job's time went, by rank, by step and by pipeline stage. The results hold no pointer into the job.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "analysis/breakdown/idle_gaps.hpp"
#include "analysis/breakdown/kernels.hpp"
#include "analysis/breakdown/step_time.hpp"

namespace hccl_diag::collectives {

struct RankBreakdown {
  bool has_compute = false;
  Period extent;
  TimeParts total;
  /// It is filled only if the input has compute. A recording has too many steps to keep for each rank, so
  /// `step_times_of` gives those on demand.
  std::map<std::uint64_t, TimeParts> steps;
  std::set<Rank> neighbours;  ///< The ranks that it sends to or receives from.
};

/// One step on all ranks.
struct StepBreakdown {
  TimeParts sum;
  std::uint32_t ranks = 0;

  TimeParts mean() const { return sum / ranks; }
};

struct Breakdown {
  std::map<Rank, RankBreakdown> ranks;
  std::map<std::uint64_t, StepBreakdown> steps;  ///< Keyed by the application's own step numbers.
  std::vector<IdleGap> idle_gaps;                ///< The longest of any rank, the longest first.
  KernelTotals kernels;                          ///< Summed over the ranks.

  bool has_compute() const;
  /// The mean over the ranks; over those with compute, if any has it.
  TimeParts mean() const;
  /// Adds the breakdown of the same ranks in the next window of time, or of other ranks in the same window.
  void merge(const Breakdown& other);
};

Breakdown break_down(const Job& job, const Splits& splits);

struct PipelineStage {
  std::vector<Rank> ranks;
  TimeParts mean;
};

/// Ranks whose messages link them in a chain are a pipeline, whose first stage is the end with the lower rank. A ring,
/// as in an interleaved schedule, is opened at its lowest rank. Empty unless all chains are equally long.
std::vector<PipelineStage> pipeline_stages(const Breakdown& breakdown);

}  // namespace hccl_diag::collectives
