#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Totals by kernel name. On a rank without a card, the host's operators stand for kernels.
using KernelTotals = std::map<std::string, KernelTotal>;

KernelTotals kernel_totals_of(const RankRecord& rank);

/// Up to `limit` entries, the one with most time first.
std::vector<std::pair<std::string, KernelTotal>> top_kernels(const KernelTotals& totals, std::size_t limit);

/// Times are in nanoseconds.
struct SlowKernel {
  std::string name;
  std::uint64_t count = 0;  ///< How often it ran on the rank.
  double mean = 0;
  double peers_mean = 0;  ///< The median of the peers' means.

  double extra_time() const { return (mean - peers_mean) * static_cast<double>(count); }
};

/// The kernels that take clearly longer on `rank` than on every one of `peers` that runs them, the one with most extra
/// time first. `rank` itself, and ranks that the job lacks, are ignored among the peers.
std::vector<SlowKernel> slower_kernels(const Job& job, Rank rank, std::span<const Rank> peers);

}  // namespace hccl_diag::collectives
