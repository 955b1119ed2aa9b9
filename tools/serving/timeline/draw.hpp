#pragma once

#include <filesystem>
#include <vector>

#include "serving/model/device_records.hpp"
#include "serving/model/recording.hpp"
#include "serving/model/time_zone.hpp"
#include "serving/read/inputs.hpp"
#include "serving/timeline/timeline.hpp"

namespace hccl_diag::serving {

/// Names the processes and puts each scheduler above its workers.
void draw_processes(const Recording& recording, Timeline& timeline);

/// Draws the counters, the slices, and a flow through the slices of each request.
void draw_events(const Recording& recording, const TimeZone& zone, Timeline& timeline);

/// Draws msPTI's API calls and kernels. With `orders_lanes`, their lanes are sorted below those of the service.
void draw_operators(const std::vector<OperatorFile>& files, bool orders_lanes, Timeline& timeline);

void draw_collectives(const std::vector<CapturedRank>& capture, Timeline& timeline);

/// `first_index` numbers the first file, to keep flows apart from those of files drawn in another call.
void draw_foreign_traces(const std::vector<std::filesystem::path>& files, std::size_t first_index,
                         const InputWarnings& warnings, Timeline& timeline);

}  // namespace hccl_diag::serving
