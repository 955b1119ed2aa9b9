#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/profile.hpp"
#include "formats/source/track_builder.hpp"

namespace hccl_diag::ascend {

// What the readers of timelines and of profiler databases share.

/// Keeps a time between 1970 and 2116, so that sums and differences cannot overflow.
std::int64_t bounded_ns(std::int64_t nanoseconds);
std::int64_t bounded_ns(double nanoseconds);

/// A rank, or -1 for a number such as 0xFFFFFFFF.
std::int32_t rank_or_none(std::int64_t number);

/// Makes an op with its key. `label` is the communicator's name, its id, or only its index on this rank. In the
/// last case the three digits in the op's name must serve as the id.
TimedOp timed_op_named(std::string_view name, std::string_view label, TextPool& text);

/// Stores ops and tasks in the profile, in their order. Each task comes with the index of its op.
void store_timed_ops(std::vector<TimedOp> ops, std::vector<std::pair<std::size_t, Task>> tasks, Profile& profile);

// What the readers of timelines, databases and kernel tables share about compute and the host's ranges.

/// Whether a task of the card is compute. Ascend's own tools count copies as free time, so they are not kept.
bool is_compute_task(std::string_view type, std::string_view name);

collectives::Span compute_span(Interval time, std::int64_t launched_ns = 0);

/// Adds a range of the host to the profile's tracks. A step's mark is no such range.
void add_host_range(Profile& profile, std::int64_t thread, Interval time, std::string_view name);

/// Notes when a step began. The earliest time counts.
void mark_step(Profile& profile, std::int64_t number, std::int64_t begin_ns);

inline constexpr std::string_view step_mark_prefix = "ProfilerStep#";

}  // namespace hccl_diag::ascend
