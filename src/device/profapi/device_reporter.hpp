#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "backends/profapi/wire/device_payloads.hpp"
#include "backends/profapi/wire/names.hpp"
#include "device/profapi/device_profiler.hpp"
#include "events/comm.hpp"

namespace hccl_diag::profapi {

struct DeviceOp {
  std::uint64_t count = 0;
  OpKind kind = OpKind::unknown;
  DataType data_type = DataType::int8;
};

struct DeviceTask {
  std::uint64_t source = 0;
  std::uint64_t destination = 0;
  std::uint64_t bytes = 0;
  std::uint32_t notify = 0;
  std::uint32_t stream = 0;
  std::uint32_t id = 0;
  Rank peer = no_rank;
  TaskType type = TaskType::sdma;
  Link link = Link::on_chip;
  std::uint8_t transport = 0;
  ReduceOp reduce = ReduceOp::sum;
  OpKind op_kind = OpKind::unknown;  ///< Of the op that was current when it was queued, as is `data_type`.
  DataType data_type = DataType::int8;
};

/// The running AICPU kernel.
struct KernelIds {
  std::uint32_t task = 0;
  std::uint32_t stream = 0;
};

/// Encodes the device's records and sends them. It allocates nothing; with its batch it is 128 KiB, so keep it off the
/// stack.
class DeviceReporter {
 public:
  /// Every record carries `thread`.
  DeviceReporter(const DeviceProfiler& profiler, ThreadId thread) : profiler_(profiler), thread_(thread) {}

  void report_op(const CommInfo& comm, const DeviceOp& op, KernelIds kernel, Time now);
  void report_edge(KernelEdge edge, std::uint32_t stream, std::uint32_t task, KernelIds kernel, Time now);

  /// The tasks of one thread: `begin_tasks`, `add_task` for each, `end_tasks`.
  void begin_tasks(const CommInfo& comm, Time now);
  void add_task(const DeviceTask& task);
  void end_tasks();

  /// The profiler may have a new dictionary, which it fills only when it is asked for an id.
  void forget_string_ids();

  std::uint64_t refused_records() const { return refused_records_; }

 private:
  StringId id_of(std::string_view text) const { return profiler_.string_id(text.data(), text.size()); }
  StringId remembered(StringId& memo, std::string_view text) const { return memo != 0 ? memo : memo = id_of(text); }
  StringId tag_of(OpKind kind);
  void send(DeviceProfiler::Report* report, const void* records, std::size_t count);

  DeviceProfiler profiler_;
  ThreadId thread_;
  std::uint64_t refused_records_ = 0;

  std::array<StringId, task_type_count> task_ids_{};
  std::array<StringId, op_names.size()> tag_ids_{};

  DeviceTaskPayload shared_fields_;  ///< What all tasks since `begin_tasks` have in common.
  std::size_t batched_tasks_ = 0;
  std::array<DeviceTasksRecord, max_batch> batch_;
};

}  // namespace hccl_diag::profapi
