// Converts the names and `args` of a trace's events to our own values. Only this folder's readers of JSON include it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profiler_trace/rank_trace.hpp"
#include "io/input/json.hpp"

namespace hccl_diag::collectives::profiler_trace {

/// Whether a kernel belongs to NCCL, RCCL or HCCL.
bool is_communication_kernel(std::string_view name);

class ArgumentReader {
 public:
  /// It adds the groups that it meets to `groups`.
  explicit ArgumentReader(std::vector<ProcessGroup>& groups) : groups_(groups) {}

  /// Reads the kind of op from a name such as "nccl:all_reduce", "_allgather_base" or
  /// "ncclDevKernel_AllReduce_Sum_f32_RING_LL".
  OpKind kind_named(std::string_view name);

  /// Reads the arguments of a `record_param_comms` event, or of its kernel.
  Arguments of_collective(simdjson::dom::element args);
  /// Reads the arguments of a range such as `nccl:all_reduce` or `c10d::send`, which has sizes and peers only if shapes
  /// were recorded.
  Arguments of_range(std::string_view name, simdjson::dom::element args);
  /// Adds an entry of `pg_config`.
  void add_group(simdjson::dom::element config);

 private:
  std::uint32_t group_named(std::string_view name);
  void describe_group(ProcessGroup& group, simdjson::dom::element args);

  std::vector<ProcessGroup>& groups_;
  std::map<std::string, std::uint32_t, std::less<>> group_indices_;
  std::map<std::string, OpKind, std::less<>> kinds_;
};

}  // namespace hccl_diag::collectives::profiler_trace
