#include "events/op.hpp"

namespace hccl_diag {

// clang-format off
std::string_view name_of(OpKind kind) {
  switch (kind) {
    case OpKind::broadcast: return "Broadcast";
    case OpKind::all_reduce: return "AllReduce";
    case OpKind::reduce: return "Reduce";
    case OpKind::send: return "Send";
    case OpKind::receive: return "Receive";
    case OpKind::all_gather: return "AllGather";
    case OpKind::reduce_scatter: return "ReduceScatter";
    case OpKind::all_to_all_v: return "AllToAllV";
    case OpKind::all_to_all_vc: return "AllToAllVC";
    case OpKind::all_to_all: return "AllToAll";
    case OpKind::gather: return "Gather";
    case OpKind::scatter: return "Scatter";
    case OpKind::batch_send_receive: return "BatchSendRecv";
    case OpKind::batch_put: return "BatchPut";
    case OpKind::batch_get: return "BatchGet";
    case OpKind::all_gather_v: return "AllGatherV";
    case OpKind::reduce_scatter_v: return "ReduceScatterV";
    case OpKind::batch_write: return "BatchWrite";
    case OpKind::half_all_to_all_v: return "HalfAllToAllV";
    case OpKind::finalize: return "Finalize";
    case OpKind::barrier: return "Barrier";
    case OpKind::scan: return "Scan";
    case OpKind::exclusive_scan: return "ExclusiveScan";
    case OpKind::gather_v: return "GatherV";
    case OpKind::scatter_v: return "ScatterV";
    case OpKind::neighbor_exchange: return "NeighborExchange";
    case OpKind::comm_split: return "CommSplit";
    case OpKind::comm_dup: return "CommDup";
    case OpKind::probe: return "Probe";
    case OpKind::comm_init: return "CommInit";
    case OpKind::graph_replay: return "GraphReplay";
    case OpKind::file_open: return "FileOpen";
    case OpKind::file_close: return "FileClose";
    case OpKind::file_read: return "FileRead";
    case OpKind::file_write: return "FileWrite";
    case OpKind::file_control: return "FileControl";
    case OpKind::window_create: return "WindowCreate";
    case OpKind::window_free: return "WindowFree";
    case OpKind::window_fence: return "WindowFence";
    case OpKind::window_lock: return "WindowLock";
    case OpKind::window_sync: return "WindowSync";
    default: return "Unknown";
  }
}

std::string_view name_of(OpMode mode) {
  switch (mode) {
    case OpMode::graph: return "graph";
    case OpMode::eager: return "eager";
    case OpMode::stream_capture: return "stream capture";
    default: return "Unknown";
  }
}

std::string_view name_of(Engine engine) {
  switch (engine) {
    case Engine::cpu: return "CPU";
    case Engine::cpu_ts: return "CPU_TS";
    case Engine::aicpu: return "AICPU";
    case Engine::aicpu_ts: return "AICPU_TS";
    case Engine::aiv: return "AIV";
    case Engine::ccu: return "CCU";
    case Engine::none: return "None";
    default: return "Unknown";
  }
}

std::string_view name_of(DataType type) {
  switch (type) {
    case DataType::int8: return "INT8";
    case DataType::int16: return "INT16";
    case DataType::int32: return "INT32";
    case DataType::fp16: return "FP16";
    case DataType::fp32: return "FP32";
    case DataType::int64: return "INT64";
    case DataType::uint64: return "UINT64";
    case DataType::uint8: return "UINT8";
    case DataType::uint16: return "UINT16";
    case DataType::uint32: return "UINT32";
    case DataType::fp64: return "FP64";
    case DataType::bfp16: return "BFP16";
    case DataType::int128: return "INT128";
    case DataType::hif8: return "HIF8";
    case DataType::fp8e4m3: return "FP8E4M3";
    case DataType::fp8e5m2: return "FP8E5M2";
    case DataType::fp8e8m0: return "FP8E8M0";
    default: return "Unknown";
  }
}

std::string_view name_of(ReduceOp reduce) {
  switch (reduce) {
    case ReduceOp::sum: return "SUM";
    case ReduceOp::product: return "PROD";
    case ReduceOp::max: return "MAX";
    case ReduceOp::min: return "MIN";
    case ReduceOp::other: return "Other";
    case ReduceOp::none: return "None";
    default: return "Unknown";
  }
}

std::uint32_t size_of(DataType type) {
  using enum DataType;
  switch (type) {
    case int8: case uint8: case hif8: case fp8e4m3: case fp8e5m2: case fp8e8m0: return 1;
    case int16: case uint16: case fp16: case bfp16: return 2;
    case int32: case uint32: case fp32: return 4;
    case int64: case uint64: case fp64: return 8;
    case int128: return 16;
    default: return 0;
  }
}
// clang-format on

}  // namespace hccl_diag
