#pragma once

#include <cstdint>
#include <vector>

#include "formats/source/selection.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// The calls of one kind that one place in the application made. Times are in nanoseconds.
struct SiteTotal {
  CallSite site;  ///< Without a module where the input does not tell.
  OpKind kind = OpKind::unknown;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  double launch = 0;  ///< The host's time in calls that were not followed to their end.
  double wait = 0;
  double transfer = 0;
};

/// Sums over the chosen ranks. The job should hold the others too: their arrivals tell wait from transfer.
std::vector<SiteTotal> totals_by_call_site(const Job& job, const RankSet& ranks);

}  // namespace hccl_diag::collectives
