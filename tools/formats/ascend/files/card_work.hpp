// What the readers of timelines, databases and kernel tables share about compute and the host's ranges.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/ascend/files/profile.hpp"
#include "formats/ascend/files/step_times.hpp"
#include "formats/source/track_builder.hpp"

namespace hccl_diag::ascend {

/// Whether a task of the card is compute. Ascend's own tools count copies as free time, so they are not kept.
bool is_compute_task(std::string_view type, std::string_view name);

collectives::Span compute_span(Interval time, std::int64_t launched_ns = 0);

/// Adds a range of the host to the profile's tracks. A step's mark is no such range.
void add_host_range(Profile& profile, std::int64_t thread, Interval time, std::string_view name);

/// Notes when a step began. The earliest time counts.
void mark_step(Profile& profile, std::int64_t number, std::int64_t begin_ns);

inline constexpr std::string_view step_mark_prefix = "ProfilerStep#";

}  // namespace hccl_diag::ascend
