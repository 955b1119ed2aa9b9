// The codes and strings by which msprof knows ops, tasks and types.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "events/op.hpp"
#include "events/task.hpp"

namespace hccl_diag::profapi {

/// HCCL reports this whatever algorithm ran.
inline constexpr std::string_view algorithm_name = "AlgType::NHR";

struct OpNames {
  OpKind kind;  ///< `unknown` if no HcclCMDType leads here.
  const char* tag;
  std::string_view api;
};

/// In the order of HCCL's own op index.
inline constexpr std::array<OpNames, 22> op_names = {{
    {OpKind::all_reduce, "OpType::ALLREDUCE", "hcom_allReduce_"},
    {OpKind::broadcast, "OpType::BROADCAST", "hcom_broadcast_"},
    {OpKind::all_gather, "OpType::ALLGATHER", "hcom_allGather_"},
    {OpKind::reduce_scatter, "OpType::REDUCESCATTER", "hcom_reduceScatter_"},
    {OpKind::send, "OpType::SEND", "hcom_send_"},
    {OpKind::receive, "OpType::RECV", "hcom_receive_"},
    {OpKind::barrier, "OpType::BARRIER", "hccl_barrier_"},
    {OpKind::all_to_all, "OpType::ALLTOALL", "hcom_alltoall_"},
    {OpKind::reduce, "OpType::REDUCE", "hcom_reduce_"},
    {OpKind::gather, "OpType::GATHER", "hcom_gather_"},
    {OpKind::scatter, "OpType::SCATTER", "hcom_scatter_"},
    {OpKind::all_to_all_v, "OpType::ALLTOALLV", "hcom_alltoallv_"},
    {OpKind::all_to_all_vc, "OpType::ALLTOALLVC", "hcom_alltoallvc_"},
    {OpKind::half_all_to_all_v, "OpType::HALFALLTOALLV", "hccl_halfAlltoallv_"},
    {OpKind::batch_send_receive, "OpType::BATCHSENDRECV", "hcom_batchSendRecv_"},
    {OpKind::batch_get, "OpType::BATCHGET", "hccl_batchGet_"},
    {OpKind::batch_put, "OpType::BATCHPUT", "hccl_batchPut_"},
    {OpKind::all_gather_v, "OpType::ALLGATHERV", "hcom_allGatherv_"},
    {OpKind::reduce_scatter_v, "OpType::REDUCESCATTERV", "hcom_reduceScatterv_"},
    {OpKind::unknown, "OpType::DEBUGCASE", "hccl_debugCase_"},
    {OpKind::unknown, "OpType::HCCLGROUPOP", "hccl_groupOp_"},
    {OpKind::unknown, "OpType::OPTYPEINVALID", "hcom_invalid_"},
}};

/// The index of a kind that HCCL has no name for. Its tag is all ones in place of a string id.
inline constexpr std::uint8_t invalid_op_index = 23;
inline constexpr std::uint64_t invalid_op_tag = UINT64_MAX;

inline constexpr std::array<std::uint8_t, 256> op_index_table = [] {
  std::array<std::uint8_t, 256> table{};
  table.fill(invalid_op_index);
  for (std::size_t index = 0; index < op_names.size(); ++index) {
    const OpKind kind = op_names[index].kind;
    if (kind != OpKind::unknown) table[static_cast<std::uint8_t>(kind)] = static_cast<std::uint8_t>(index);
  }
  return table;
}();

constexpr std::uint8_t op_index(OpKind kind) { return op_index_table[static_cast<std::uint8_t>(kind)]; }

constexpr std::string_view api_name(OpKind kind) {
  return op_index(kind) == invalid_op_index ? op_names.back().api : op_names[op_index(kind)].api;
}

/// It follows the API name of an op that runs on the AICPU.
inline constexpr std::string_view api_suffix = "AicpuKernel";

constexpr bool has_api_suffix(Engine engine) { return engine == Engine::aicpu || engine == Engine::aicpu_ts; }

/// HCCL misspells one, and msprof's tables match it.
inline std::string_view task_name(TaskType type) {
  return type == TaskType::write_reduce_with_notify ? "Reuce_With_Notify" : name_of(type);
}

constexpr std::uint8_t data_type_code(DataType type) {
  constexpr std::uint8_t invalid = 19;
  const bool known = type <= DataType::int128 || (type >= DataType::hif8 && type <= DataType::fp8e8m0);
  return known ? static_cast<std::uint8_t>(type) : invalid;
}

}  // namespace hccl_diag::profapi
