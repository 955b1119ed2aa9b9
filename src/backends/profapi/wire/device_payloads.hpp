// What the device puts in the envelopes.
#pragma once

#include "backends/profapi/wire/host_payloads.hpp"

namespace hccl_diag::profapi {

struct [[gnu::packed]] DeviceOpPayload {
  static constexpr std::uint16_t level = level::aicpu;
  static constexpr std::uint32_t type = 10;

  OpInfoPayload op;
  std::uint32_t rank_count = 0;
  std::uint16_t kernel_stream = 0;
  std::uint32_t kernel_task = 0;
};
static_assert(sizeof(DeviceOpPayload) == 36);

enum class KernelEdge : std::uint16_t { head, tail };

/// Ties a kernel to the first or the last task that it issues.
struct KernelFlagPayload {
  static constexpr std::uint16_t level = level::aicpu;
  static constexpr std::uint32_t type = 12;

  std::uint32_t kernel_task = 0;  ///< msprof reads its halves as a stream and a task id.
  std::uint16_t stream = 0;
  std::uint16_t task = 0;
  KernelEdge edge = KernelEdge::head;
  std::uint16_t reserved[3] = {};
};
static_assert(sizeof(KernelFlagPayload) == 16);

struct [[gnu::packed]] DeviceTaskPayload {
  StringId item = 0;
  StringId op_tag = 0;
  StringId group = 0;
  std::uint32_t rank = 0;
  std::uint32_t remote_rank = 0;
  std::uint32_t rank_count = 0;
  std::uint32_t stage = 0;
  std::uint64_t notify = 0;
  std::uint64_t time = 0;
  double estimated_duration = 0;
  std::uint64_t source = 0;
  std::uint64_t destination = 0;
  std::uint64_t bytes = 0;
  std::uint32_t task = 0;
  std::uint32_t reserved_1 = 0;
  std::uint16_t stream = 0;
  std::uint16_t plane = 0;
  std::uint8_t reduce = 0;
  std::uint8_t data_type = 0;
  std::uint8_t link = 0;
  std::uint8_t transport = 0;
  std::uint8_t rdma_type = 0;
  std::uint8_t role = 0;
  std::uint8_t workflow_mode = 1;
  std::uint8_t reserved_2[9] = {};
};
static_assert(sizeof(DeviceTaskPayload) == 116);

/// An Additional envelope filled by two tasks, or by one and zeros.
struct DeviceTasksRecord {
  std::uint16_t magic = record_magic;
  std::uint16_t level = level::aicpu;
  std::uint32_t type = 13;
  std::uint32_t thread = 0;
  std::uint32_t data_size = 0;
  std::uint64_t time = 0;
  DeviceTaskPayload tasks[2] = {{.workflow_mode = 0}, {.workflow_mode = 0}};
};
static_assert(sizeof(DeviceTasksRecord) == 256);

/// The most envelopes that a batch function takes at once.
inline constexpr std::size_t max_batch = 512;

}  // namespace hccl_diag::profapi
