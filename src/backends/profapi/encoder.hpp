#pragma once

#include <span>

#include "backends/profapi/record_block.hpp"
#include "events/comm.hpp"

namespace hccl_diag::profapi {

/// Lays out one communicator's records as HCCL does, oddities included, and appends them to a block. It calls no
/// library, so any actor may use one.
class Encoder {
 public:
  Encoder(const CommInfo& comm, ThreadId thread, RecordBlock& out) : comm_(comm), thread_(thread), out_(out) {}

  /// An AICPU kernel gets its span when it is launched, and none as a task.
  static bool has_span(const PackedTask& task) { return task.type != TaskType::aicpu_kernel; }

  /// These two encode many tasks at once, which is faster than a TaskSpan or a TaskInfo for each.
  void encode_spans(std::span<const PackedTask> tasks) const;
  void encode_details(std::span<const PackedTask> tasks, TaskContext context) const;

  void encode(const TaskSpan& span) const;
  void encode(const TaskInfo& info) const { encode_details({&info.task, 1}, info.context); }
  void encode(const LaunchSpan& span) const;
  void encode(const NodeInfo& info) const;
  void encode(const OpInfo& info) const;
  void encode(const CcuInfo& info) const;
  void encode(const Mc2Group& group) const;

 private:
  using Format = RecordBlock::Format;

  std::size_t encode_plain_details(std::span<const PackedTask> tasks, TaskContext context) const;
  void encode_dpu_details(const PackedTask& task, TaskContext context) const;
  template <class Payload>
  [[gnu::cold]] void set_task_ids(Payload& payload, TaskType type) const;
  template <class Payload>
  void encode_ccu(const CcuInfo& info, Payload payload) const;
  void append_api(const ApiRecord& record, StringKey item) const;
  template <class Record>
  void append(Format format, Time time, const decltype(Record::data)& payload, auto&& set_ids) const;

  const CommInfo& comm_;
  ThreadId thread_;
  RecordBlock& out_;
};

}  // namespace hccl_diag::profapi
