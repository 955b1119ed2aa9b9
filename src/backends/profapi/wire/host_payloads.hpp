// What the host puts in the envelopes. The defaults are those that HCCL sends, accurate or not.
#pragma once

#include <array>

#include "backends/profapi/wire/envelopes.hpp"

namespace hccl_diag::profapi {

namespace api_type {
inline constexpr std::uint32_t node_launch = 5;
inline constexpr std::uint32_t main_stream = 0x010001;
inline constexpr std::uint32_t side_stream = 0x010002;
inline constexpr std::uint32_t first_node_op = 0x020000;
inline constexpr std::uint32_t first_op = 0x070000;
}  // namespace api_type

namespace transport {
inline constexpr std::uint8_t local = 2;
inline constexpr std::uint8_t ub = 3;
inline constexpr std::uint8_t roce = 4;
}  // namespace transport

/// All ones in 32 bits, though addresses have 64.
inline constexpr std::uint64_t no_address = UINT32_MAX;

struct [[gnu::packed]] NodeBasicPayload {
  static constexpr std::uint16_t level = level::node;
  static constexpr std::uint32_t type = 0;

  StringId op_name = 0;
  std::uint32_t task_type = 9;
  StringId op_type = 0;
  std::uint32_t block_dim = 0;
  std::uint32_t op_flag = 0;
};
static_assert(sizeof(NodeBasicPayload) == 28 && sizeof(Compact<NodeBasicPayload>) == 64);

struct [[gnu::packed]] OpInfoPayload {
  static constexpr std::uint16_t level = level::node;
  static constexpr std::uint32_t type = 10;

  std::uint8_t relay_and_retry = 0;
  std::uint8_t data_type = 0;
  StringId algorithm = 0;
  std::uint64_t count = 0;
  StringId group = 0;
};
static_assert(sizeof(OpInfoPayload) == 26);

struct Mc2Payload {
  static constexpr std::uint16_t level = level::node;
  static constexpr std::uint32_t type = 12;

  StringId group = 0;
  std::uint32_t rank_count = 0;
  std::uint32_t rank = 0;
  std::uint32_t parent_rank = 0;
  std::uint32_t kfc_stream = 0;
  std::uint32_t stream_count = 0;
  std::array<std::uint32_t, 8> streams{};
  std::uint32_t reserved = 0;
};
static_assert(sizeof(Mc2Payload) == 64);

struct TaskPayload {
  static constexpr std::uint16_t level = level::hccl;
  static constexpr std::uint32_t type = 0;

  StringId item = 0;
  StringId op_tag = 0;
  StringId group = 0;
  std::uint32_t rank = 0;
  std::uint32_t remote_rank = 0;
  std::uint32_t rank_count = 0;
  std::uint32_t workflow_mode = 1;
  std::uint32_t plane = 0;
  std::uint32_t context = 0;
  std::uint64_t notify = 0;
  std::uint32_t stage = 0;
  std::uint32_t role = 0;
  double estimated_duration = 0;
  std::uint64_t source = no_address;
  std::uint64_t destination = no_address;
  std::uint64_t bytes = 0;
  std::uint32_t op_index = 0;  ///< msprof shows it as a reduce op.
  std::uint32_t data_type = 0;
  std::uint32_t link = 0;
  std::uint32_t transport = 0;
  std::uint32_t rdma_type = UINT32_MAX;
  std::uint32_t reserved = 0;
};
static_assert(sizeof(TaskPayload) == 120 && sizeof(Additional<TaskPayload>) == 256);

struct DpuTaskPayload {
  static constexpr std::uint16_t level = level::hccl;
  static constexpr std::uint32_t type = 1;

  StringId item = 0;
  StringId op_tag = 0;
  StringId group = 0;
  std::uint32_t rank = 0;
  std::uint32_t remote_rank = 0;
  std::uint32_t rank_count = 0;
  std::uint32_t stage = 0;
  std::uint64_t notify = 0;
  std::uint64_t begin = 0;
  double estimated_duration = 0;
  std::uint64_t source = no_address;
  std::uint64_t destination = no_address;
  std::uint64_t bytes = 0;
  std::uint32_t task = 0;
  std::uint32_t kernel_task = 0;
  std::uint16_t stream = 0;
  std::uint16_t plane = 0;
  std::uint16_t device = 0;
  std::uint16_t dpu_device = 0x1000;
  std::uint8_t op_index = 0;
  std::uint8_t data_type = 0;
  std::uint8_t link = 0;
  std::uint8_t transport = transport::roce;
  std::uint8_t rdma_type = UINT8_MAX;
  std::uint8_t role = 0;
  std::uint8_t workflow_mode = 1;
  std::uint8_t reserved = 0;
};
static_assert(sizeof(DpuTaskPayload) == 112);

struct CcuTaskPayload {
  static constexpr std::uint16_t level = level::hccl;
  static constexpr std::uint32_t type = 14;

  std::uint8_t version = 0;
  std::uint8_t workflow_mode = 1;
  std::uint8_t padding_1[6] = {};
  StringId item = 0;
  StringId group = 0;
  std::uint32_t rank = 0;
  std::uint32_t rank_count = 0;
  std::uint16_t stream = 0;
  std::uint16_t padding_2 = 0;
  std::uint32_t task = 0;
  std::uint8_t die = 0;
  std::uint8_t mission = 0;
  std::uint16_t instruction = 0;
  std::uint32_t padding_3 = 0;
};
static_assert(sizeof(CcuTaskPayload) == 48);

struct [[gnu::packed]] CcuWaitFields {
  static constexpr std::uint32_t type = 15;

  std::uint8_t padding[3] = {};
  std::uint32_t cke = 0;
  std::uint32_t mask = 0;
};

struct [[gnu::packed]] CcuGroupFields {
  static constexpr std::uint32_t type = 16;

  std::uint8_t reduce = 0;
  std::uint8_t input_type = 0;
  std::uint8_t output_type = 0;
  std::uint64_t bytes = 0;
};

/// The wait and the group record differ in eleven bytes.
template <class Fields>
struct CcuChannelsPayload {
  static constexpr std::uint16_t level = level::hccl;
  static constexpr std::uint32_t type = Fields::type;

  std::uint8_t version = 0;
  std::uint8_t padding_1[7] = {};
  StringId item = 0;
  StringId group = 0;
  std::uint32_t rank = 0;
  std::uint32_t rank_count = 0;
  std::uint8_t workflow_mode = 1;
  std::uint8_t padding_2 = 0;
  std::uint16_t stream = 0;
  std::uint32_t task = 0;
  std::uint8_t die = 0;
  std::uint8_t padding_3 = 0;
  std::uint16_t instruction = 0;
  std::uint8_t mission = 0;
  Fields fields{};
  std::array<std::uint16_t, 16> channels{};
  std::array<std::uint32_t, 16> remote_ranks{};
};
static_assert(sizeof(CcuChannelsPayload<CcuWaitFields>) == 152 && sizeof(CcuChannelsPayload<CcuGroupFields>) == 152);

}  // namespace hccl_diag::profapi
