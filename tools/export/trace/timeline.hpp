#pragma once

#include <cstdint>

#include "io/output/sink.hpp"
#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives {

struct TimelineTotals {
  std::uint64_t slices = 0;
  std::uint64_t arrows = 0;
  Time origin = 0;  ///< The time, by the job's clock, that the trace calls 0.
};

/// Writes the job as trace JSON: a process for each rank, with lanes for its communicators and their streams, and
/// arrows from each notification to its wait and from each send to its receive.
TimelineTotals write_timeline(Sink& out, const Job& job, const Clocks& clocks);

}  // namespace hccl_diag::collectives
