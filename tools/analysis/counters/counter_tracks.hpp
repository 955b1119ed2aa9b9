#pragma once

#include <functional>

#include "io/output/trace_writer.hpp"
#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// Where a rank lies in a trace.
struct TraceLocation {
  std::uint32_t process = 0;
  std::uint32_t free_lane = 0;  ///< An unused lane, for notes on events that have no curve.
  std::function<std::int64_t(Time)> trace_time;
};

/// Draws a curve for each figure and event of the rank's threads.
void draw_counter_tracks(TraceWriter& trace, const RankRecord& rank, const TraceLocation& location);

}  // namespace hccl_diag::collectives
