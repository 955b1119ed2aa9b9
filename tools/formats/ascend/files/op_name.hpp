#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hccl_diag::ascend {

/// The parts of "hcom_allReduce__662_5_1". The last number, which older names lack, counts the replays of a graph.
struct OpName {
  std::string_view type;          ///< "hcom_allReduce_".
  std::string_view group_digits;  ///< The last three of the communicator's id; empty if the name has none.
  std::optional<std::uint64_t> index;
};

OpName parse_op_name(std::string_view name);

/// Keys such as "Total Op Info" hold sums over the other ops.
bool is_total(std::string_view key);

bool is_point_to_point(std::string_view name);

/// The id, in decimal, that the profiler derives from a communicator's name.
std::string group_id_of(std::string_view label);

/// The type under which the link matrix files an op. A ReduceScatter is filed as "reduce".
std::string matrix_type_of(std::string_view name);

/// Whether a matrix entry may be added to others; "top1", "middle" and "bottom1" repeat what "total" has.
bool is_summable(std::string_view matrix_name);

}  // namespace hccl_diag::ascend
