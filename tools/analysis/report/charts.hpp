// The report's pictures, as plain values. Each is empty if the job has no data for it.
#pragma once

#include <optional>

#include "analysis/breakdown/breakdown.hpp"
#include "analysis/slow/slow.hpp"
#include "io/charts/chart.hpp"

namespace hccl_diag::collectives {

/// Shows for the given ranks by what share of each moment they took longer than their peers.
std::optional<chart::HeatMap> lateness_map(const SlowAnalysis& slow, const Job& job, const std::vector<Rank>& ranks);
std::optional<chart::Lines> step_time_chart(const SlowAnalysis& slow);
std::optional<chart::Bars> wait_and_transfer_chart(const SlowAnalysis& slow, const std::vector<Rank>& ranks);
std::optional<chart::Bars> breakdown_chart(const Breakdown& breakdown);
/// Each rank's excess, by its stage and its pipeline.
std::optional<chart::HeatMap> stage_map(const SlowAnalysis& slow);
/// In a large job a cell is a block of ranks, and shows its slowest link.
std::optional<chart::HeatMap> link_matrix(const SlowAnalysis& slow, const Job& job);
std::optional<chart::Lines> bandwidth_chart(const SlowAnalysis& slow);

}  // namespace hccl_diag::collectives
