// On a host with more work than cores, every rank waits for a CPU, in its calls and between them. The scheduler does
// not share that out evenly, and what it explains is no rank's or link's fault.
#pragma once

#include <vector>

#include "analysis/slow/slow.hpp"

namespace hccl_diag::collectives {

/// Moves the culprits that merely had bad luck to `crowded_out`. Their causes must be known.
void excuse_crowded_ranks(const Job& job, SlowAnalysis& slow);

/// Removes the links, timed by the host, whose added time is little beside their ranks' wait for a CPU.
void excuse_crowded_links(const Job& job, std::vector<SlowLink>& links);

/// How many times as long the job's threads took over their CPU time for want of a core. 1 if unknown.
double crowding_factor(const Job& job);

}  // namespace hccl_diag::collectives
