#pragma once

#include <cstdint>
#include <string_view>

#include "events/op.hpp"
#include "events/task.hpp"

// From the names in Ascend's files to our own values.

namespace hccl_diag::collectives {

/// The longest kind that a type such as "hcom_allGather_" or "AllGatherMatmulMc2AicpuKernel" mentions.
OpKind op_kind_named(std::string_view type);

/// How many times a rank's links carry an op's `Shape::bytes`, as far as that is the same for every algorithm; else 1.
std::uint32_t blocks_moved(OpKind kind, std::uint32_t comm_size);

DataType data_type_named(std::string_view name);

/// Accepts the name of a link or of a transport.
Link link_named(std::string_view name);

/// A task that we have no name for counts as a kernel.
TaskType task_type_named(std::string_view name);

}  // namespace hccl_diag::collectives
