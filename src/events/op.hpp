#pragma once

#include <cstdint>
#include <string_view>

#include "events/ids.hpp"

namespace hccl_diag {

// The enums here have the values of the C API, and captures store those values.

enum class OpKind : std::uint8_t {
  unknown = 0,
  broadcast = 1,
  all_reduce = 2,
  reduce = 3,
  send = 4,
  receive = 5,
  all_gather = 6,
  reduce_scatter = 7,
  all_to_all_v = 8,
  all_to_all_vc = 9,
  all_to_all = 10,
  gather = 11,
  scatter = 12,
  batch_send_receive = 13,
  batch_put = 14,
  batch_get = 15,
  all_gather_v = 16,
  reduce_scatter_v = 17,
  batch_write = 18,
  half_all_to_all_v = 20,
  finalize = 100,
  barrier = 103,
  scan = 128,
  exclusive_scan = 129,
  gather_v = 130,
  scatter_v = 131,
  neighbor_exchange = 132,
  comm_split = 133,
  comm_dup = 134,
  probe = 135,
  comm_init = 136,
  graph_replay = 137,
  file_open = 140,
  file_close = 141,
  file_read = 142,
  file_write = 143,
  file_control = 144,
  window_create = 145,
  window_free = 146,
  window_fence = 147,
  window_lock = 148,
  window_sync = 149,
};

/// An HcclCMDType as a kind.
constexpr OpKind kind_of_command(std::uint32_t command) {
  return command < static_cast<std::uint32_t>(OpKind::scan) ? static_cast<OpKind>(command) : OpKind::unknown;
}

/// Whether only some ranks of the communicator take part.
constexpr bool is_point_to_point(OpKind kind) {
  using enum OpKind;
  return kind == send || kind == receive || kind == batch_send_receive || kind == batch_put || kind == batch_get ||
         kind == batch_write || kind == probe || kind == window_lock || kind == window_sync;
}

enum class OpMode : std::uint8_t { graph = 0, eager = 1, stream_capture = 2 };

enum class Engine : std::uint8_t { cpu = 0, cpu_ts = 1, aicpu = 2, aicpu_ts = 3, aiv = 4, ccu = 5, none = 255 };

enum class DataType : std::uint8_t {
  int8 = 0,
  int16 = 1,
  int32 = 2,
  fp16 = 3,
  fp32 = 4,
  int64 = 5,
  uint64 = 6,
  uint8 = 7,
  uint16 = 8,
  uint32 = 9,
  fp64 = 10,
  bfp16 = 11,
  int128 = 12,
  hif8 = 14,
  fp8e4m3 = 15,
  fp8e5m2 = 16,
  fp8e8m0 = 17,
  other = 255,
};

enum class ReduceOp : std::uint8_t { sum = 0, product = 1, max = 2, min = 3, other = 254, none = 255 };

/// A 32-bit value of the C API as one of the 8-bit enums in which 255 stands for anything else.
template <class Enum>
constexpr Enum saturated(std::uint32_t value) {
  return static_cast<Enum>(value < 255 ? value : 255);
}

/// Names for people, such as "AllReduce", "FP32" and "SUM". A value with no name gives "Unknown".
std::string_view name_of(OpKind kind);
std::string_view name_of(OpMode mode);
std::string_view name_of(Engine engine);
std::string_view name_of(DataType type);
std::string_view name_of(ReduceOp reduce);

/// Bytes per element, or 0 if unknown.
std::uint32_t size_of(DataType type);

/// An op has begun.
struct Op {
  OpId id;
  Time begin = 0;
  std::uint64_t count = 0;      ///< Elements in one rank's block. For the uneven kinds, all that this rank contributes.
  std::uint64_t bytes = 0;      ///< The same in bytes.
  std::uint64_t call_site = 0;  ///< A return address in the application, or 0.
  Rank root = no_rank;          ///< A rank of the communicator, as is `peer`.
  Rank peer = no_rank;
  std::int32_t tag = no_tag;
  std::uint32_t pair_number = 0;  ///< It is the n-th send to, or receive from, its peer. 0 if the peer is unknown.
  ThreadId thread = 0;
  NameId algorithm = NameId::none;
  OpKind kind = OpKind::unknown;
  OpMode mode = OpMode::eager;
  Engine engine = Engine::none;
  DataType data_type = DataType::other;
  ReduceOp reduce = ReduceOp::none;
  bool blocking = false;     ///< Its thread waits from here to its end.
  bool launch_only = false;  ///< No OpEnd will follow.
  bool on_card = false;      ///< CardTimes will tell when the card reaches and ends it.
  std::uint8_t stream = 0;   ///< The process's number for its stream, from 1. 0 if unknown.

  bool operator==(const Op&) const = default;
};

/// What HCCL's own registration adds to an op that was begun one layer above it.
struct OpDetail {
  OpId op;
  NameId algorithm = NameId::none;
  OpMode mode = OpMode::eager;
  Engine engine = Engine::none;

  bool operator==(const OpDetail&) const = default;
};

enum class Mark : std::uint8_t {
  none = 0,
  launched = 1,     ///< The call that started the op has returned. This says nothing of its end.
  waiting = 2,      ///< The thread blocks until the op ends.
  waiting_any = 3,  ///< The thread blocks until one of the ops so marked ends.
  resumed = 4,      ///< The thread has stopped waiting, though the op has not ended.
};

struct OpMark {
  OpId op;
  Time time = 0;
  ThreadId thread = 0;
  Mark mark = Mark::none;

  bool operator==(const OpMark&) const = default;
};

enum class Outcome : std::uint8_t {
  completed = 0,
  failed = 1,
  cancelled = 2,
  seen_complete = 3,  ///< Found complete by polling: it ended at some earlier time.
  released = 4,       ///< Nobody follows it any more, so its end is unknown.
};

struct OpEnd {
  OpId op;
  Time time = 0;
  std::uint64_t bytes = 0;
  Rank peer = no_rank;  ///< If given, this, `tag` and `bytes` replace what the op began with.
  std::int32_t tag = no_tag;
  std::uint32_t pair_number = 0;  ///< Set for a receive that began with no peer.
  Outcome outcome = Outcome::completed;

  bool operator==(const OpEnd&) const = default;
};

/// The rank has begun a training step.
struct Step {
  std::uint64_t number = 0;
  Time time = 0;

  bool operator==(const Step&) const = default;
};

}  // namespace hccl_diag
