#include "device/profapi/device_reporter.hpp"

namespace hccl_diag::profapi {
namespace {

constexpr std::size_t tasks_per_record = 2;

/// Sets the fields that this type of task has.
void fill_by_type(DeviceTaskPayload& payload, const DeviceTask& task) {
  const auto fill_transfer = [&](std::uint64_t notify) {
    payload.source = task.source;
    payload.destination = task.destination;
    payload.bytes = task.bytes;
    payload.notify = notify;
  };
  switch (task.type) {
    case TaskType::reduce_inline:
    case TaskType::write_reduce_with_notify:
    case TaskType::ub_reduce_inline:
      payload.reduce = static_cast<std::uint8_t>(task.reduce);
      return fill_transfer(task.notify);
    case TaskType::write_with_notify:
    case TaskType::ub_inline_write:
    case TaskType::ub:
      return fill_transfer(task.notify);
    case TaskType::sdma:
    case TaskType::rdma:
      return fill_transfer(UINT64_MAX);
    case TaskType::notify_record:
    case TaskType::notify_wait:
      payload.notify = task.notify;
      return;
    default:
      payload.notify = UINT64_MAX;
  }
}

}  // namespace

void DeviceReporter::report_op(const CommInfo& comm, const DeviceOp& op, KernelIds kernel, Time now) {
  const Additional<DeviceOpPayload> record{.thread = thread_,
                                           .time = now,
                                           .data = {.op = {.data_type = data_type_code(op.data_type),
                                                           .algorithm = id_of(algorithm_name),
                                                           .count = op.count,
                                                           .group = id_of(comm.name)},
                                                    .rank_count = comm.size,
                                                    .kernel_stream = static_cast<std::uint16_t>(kernel.stream),
                                                    .kernel_task = kernel.task}};
  send(profiler_.report, &record, 1);
}

void DeviceReporter::report_edge(KernelEdge edge, std::uint32_t stream, std::uint32_t task, KernelIds kernel,
                                 Time now) {
  const Additional<KernelFlagPayload> record{.thread = thread_,
                                             .time = now,
                                             .data = {.kernel_task = kernel.task,
                                                      .stream = static_cast<std::uint16_t>(stream),
                                                      .task = static_cast<std::uint16_t>(task),
                                                      .edge = edge}};
  send(profiler_.report, &record, 1);
}

void DeviceReporter::begin_tasks(const CommInfo& comm, Time now) {
  shared_fields_ = {.group = id_of(comm.name), .rank = comm.rank, .rank_count = comm.size, .time = now};
}

void DeviceReporter::add_task(const DeviceTask& task) {
  DeviceTasksRecord& record = batch_[batched_tasks_ / tasks_per_record];
  const std::size_t place = batched_tasks_++ % tasks_per_record;
  if (place == 0) record = {.thread = thread_};
  record.data_size += sizeof(DeviceTaskPayload);

  DeviceTaskPayload& payload = record.tasks[place] = shared_fields_;
  payload.item = remembered(task_ids_[static_cast<std::size_t>(task.type)], task_name(task.type));
  payload.op_tag = tag_of(task.op_kind);
  payload.remote_rank = task.peer == no_rank ? shared_fields_.rank : task.peer;
  payload.task = task.id;
  payload.stream = static_cast<std::uint16_t>(task.stream);
  payload.data_type = data_type_code(task.data_type);
  payload.link = static_cast<std::uint8_t>(task.link);
  payload.transport = task.transport;
  fill_by_type(payload, task);

  if (batched_tasks_ == max_batch * tasks_per_record) end_tasks();
}

void DeviceReporter::end_tasks() {
  const std::size_t records = (batched_tasks_ + tasks_per_record - 1) / tasks_per_record;
  batched_tasks_ = 0;
  if (profiler_.report_batch == nullptr) {
    for (std::size_t i = 0; i < records; ++i) send(profiler_.report, &batch_[i], 1);
  } else if (records != 0) {
    send(profiler_.report_batch, batch_.data(), records);
  }
}

void DeviceReporter::forget_string_ids() {
  task_ids_ = {};
  tag_ids_ = {};
}

StringId DeviceReporter::tag_of(OpKind kind) {
  const std::uint8_t index = op_index(kind);
  return index == invalid_op_index ? UINT64_MAX : remembered(tag_ids_[index], op_names[index].tag);
}

void DeviceReporter::send(DeviceProfiler::Report* report, const void* records, std::size_t count) {
  const auto size = static_cast<std::uint32_t>(count * sizeof(DeviceTasksRecord));
  if (report(static_cast<std::uint32_t>(Aging::ages), records, size) != 0) refused_records_ += count;
}

}  // namespace hccl_diag::profapi
