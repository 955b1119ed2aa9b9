#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "events/ids.hpp"

namespace hccl_diag {

enum class TaskType : std::uint8_t {
  sdma,
  rdma,
  reduce_inline,
  reduce_tbe,
  notify_record,
  notify_wait,
  send_notify,
  send_payload,
  write_with_notify,
  write_reduce_with_notify,
  ccu,
  aicpu_kernel,
  aicpu_reduce,
  aiv,
  ub_inline_write,
  ub_reduce_inline,
  ub,
  dpu_kernel,
  dpu_thread_fence,
  dpu_channel_fence,
  dpu_inline_write,
  dpu_notify_wait,
  dpu_write_with_notify,
};
inline constexpr std::size_t task_type_count = 23;

enum class Link : std::uint8_t { on_chip, hccs, pcie, roce, sio, hccs_switch, standard_roce, ub, uboe, unknown };

/// The names that Ascend's tools show, such as "Memcpy" and "HCCS". A value with no name gives "Unknown".
std::string_view name_of(TaskType type);
std::string_view name_of(Link link);

/// One piece of an op's work on a stream. Its times are those that the library gave: for HCCL, of its launch.
struct Task {
  OpId op;
  Time begin = 0;
  Time end = 0;
  std::uint64_t source = 0;
  std::uint64_t destination = 0;
  std::uint64_t bytes = 0;
  std::uint64_t notify = 0;
  std::uint32_t stream = 0;
  std::uint32_t id = 0;
  Rank peer = no_rank;         ///< A rank of the communicator; none for a local task.
  NameId name = NameId::none;  ///< Only kernels have a name.
  TaskType type = TaskType::sdma;
  Link link = Link::on_chip;
  bool main_stream = false;

  bool operator==(const Task&) const = default;
};

enum class CcuKind : std::uint8_t { task, wait, group, other = 255 };

/// One step of the CCU task that precedes it.
struct CcuDetail {
  static constexpr std::size_t max_channels = 16;

  std::uint64_t bytes = 0;
  NameId name = NameId::none;
  std::uint32_t cke = 0;
  std::uint32_t mask = 0;
  std::uint16_t instruction = 0;
  CcuKind kind = CcuKind::task;
  std::uint8_t die = 0;
  std::uint8_t mission = 0;
  std::uint8_t reduce = 0;
  std::uint8_t input_type = 0;
  std::uint8_t output_type = 0;
  std::uint8_t channel_count = 0;
  std::array<std::uint16_t, max_channels> channels{};
  std::array<Rank, max_channels> channel_peers{};

  bool operator==(const CcuDetail&) const = default;
};

/// Up to eight of the streams of a fused compute and communication kernel.
struct Mc2Group {
  static constexpr std::size_t max_streams = 8;

  Time time = 0;
  Rank parent_rank = 0;
  std::uint32_t kfc_stream = 0;
  std::uint32_t stream_count = 0;
  std::array<std::uint32_t, max_streams> streams{};

  bool operator==(const Mc2Group&) const = default;
};

}  // namespace hccl_diag
