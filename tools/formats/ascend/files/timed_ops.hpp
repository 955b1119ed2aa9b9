#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/ascend/files/profile.hpp"

// What the readers of timelines and of profiler databases share.

namespace hccl_diag::ascend {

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

}  // namespace hccl_diag::ascend
