#include "backends/profapi/encoder.hpp"

namespace hccl_diag::profapi {
namespace {

/// HCCL's host side gives addresses and size for these types alone.
constexpr bool has_memory_fields(TaskType type) {
  return type <= TaskType::reduce_tbe || type == TaskType::dpu_inline_write || type == TaskType::dpu_write_with_notify;
}

constexpr bool has_notify_field(TaskType type) {
  return type <= TaskType::notify_wait || type >= TaskType::dpu_channel_fence;
}

constexpr bool has_dpu_record(TaskType type) { return type >= TaskType::dpu_channel_fence; }

}  // namespace

bool Encoder::send(const Origin& origin, const TaskSpan& span) {
  const ApiRecord record{.level = level::hccl,
                         .type = span.main_stream ? api_type::main_stream : api_type::side_stream,
                         .thread = origin.thread,
                         .begin = span.begin,
                         .end = span.end,
                         .item = ids_.task(span.type)};
  return library_.report_api(origin.aging, &record) == 0;
}

bool Encoder::send(const Origin& origin, const TaskInfo& info) {
  const Task& task = info.task;
  if (has_dpu_record(task.type)) return send_dpu_task(origin, info);

  const bool is_local = task.peer == no_rank;
  TaskPayload& payload = task_record_.data;
  describe_task(payload, origin.comm, info);
  payload.link = has_memory_fields(task.type) ? static_cast<std::uint32_t>(task.link) : is_local ? 0 : UINT32_MAX;
  payload.transport = is_local ? transport::local : transport::ub;
  task_record_.thread = origin.thread;
  task_record_.time = task.end;
  return library_.report_additional(origin.aging, &task_record_, sizeof task_record_) == 0;
}

bool Encoder::send(const Origin& origin, const LaunchSpan& span) {
  ApiRecord record{.level = level::node,
                   .type = api_type::node_launch,
                   .thread = origin.thread,
                   .begin = span.begin,
                   .end = span.end,
                   .item = ids_.launched(span.what)};
  if (span.layer == LaunchSpan::Layer::acl) {
    record.level = level::acl;
    record.type = api_type::first_op + op_index(span.what.kind);
  } else if (span.layer == LaunchSpan::Layer::hccl) {
    record.level = level::hccl;
    record.type = api_type::main_stream;
  }
  return library_.report_api(origin.aging, &record) == 0;
}

bool Encoder::send(const Origin& origin, const NodeInfo& info) {
  const StringId name = ids_.launched(info.what);
  return send_compact(origin, info.time, NodeBasicPayload{.op_name = name, .op_type = name});
}

bool Encoder::send(const Origin& origin, const OpInfo& info) {
  return send_compact(origin, info.time,
                      OpInfoPayload{.data_type = data_type_code(info.data_type),
                                    .algorithm = ids_.algorithm(),
                                    .count = info.count,
                                    .group = ids_.group(origin.comm)});
}

bool Encoder::send(const Origin& origin, const CcuInfo& info) {
  const CcuDetail& detail = info.detail;
  switch (detail.kind) {
    case CcuKind::wait:
      return send_ccu(origin, info,
                      CcuChannelsPayload<CcuWaitFields>{.fields = {.cke = detail.cke, .mask = detail.mask}});
    case CcuKind::group:
      return send_ccu(origin, info,
                      CcuChannelsPayload<CcuGroupFields>{
                          .fields = {detail.reduce, detail.input_type, detail.output_type, detail.bytes}});
    default:
      return send_ccu(origin, info, CcuTaskPayload{});
  }
}

bool Encoder::send(const Origin& origin, const Mc2Group& group) {
  return send_additional(origin, group.time,
                         Mc2Payload{.group = ids_.group(origin.comm),
                                    .rank_count = origin.comm.size,
                                    .rank = origin.comm.rank,
                                    .parent_rank = group.parent_rank,
                                    .kfc_stream = group.kfc_stream,
                                    .stream_count = group.stream_count,
                                    .streams = group.streams});
}

[[gnu::noinline]] bool Encoder::send_dpu_task(const Origin& origin, const TaskInfo& info) {
  const Task& task = info.task;
  DpuTaskPayload payload{.begin = task.begin,
                         .task = task.id,
                         .kernel_task = info.kernel_task,
                         .stream = static_cast<std::uint16_t>(task.stream),
                         .device = static_cast<std::uint16_t>(origin.comm.device),
                         .link = static_cast<std::uint8_t>(task.link)};
  describe_task(payload, origin.comm, info);
  return send_additional(origin, task.end, payload);
}

template <class Payload>
void Encoder::describe_task(Payload& payload, const CommInfo& comm, const TaskInfo& info) {
  const Task& task = info.task;
  const bool moves_memory = has_memory_fields(task.type);
  payload.item = ids_.task(task.type);
  payload.op_tag = ids_.op_tag(info.op_kind);
  payload.group = ids_.group(comm);
  payload.rank = comm.rank;
  payload.remote_rank = task.peer == no_rank ? comm.rank : task.peer;
  payload.rank_count = comm.size;
  payload.notify = has_notify_field(task.type) ? task.notify : 0;
  payload.source = moves_memory ? task.source : no_address;
  payload.destination = moves_memory ? task.destination : no_address;
  payload.bytes = moves_memory ? task.bytes : 0;
  payload.op_index = op_index(info.op_kind);
  payload.data_type = data_type_code(info.data_type);
}

// CCU records never age, whether sent live or replayed.
template <class Payload>
bool Encoder::send_ccu(const Origin& origin, const CcuInfo& info, Payload payload) {
  const CcuDetail& detail = info.detail;
  payload.item = ids_.name(detail.name);
  payload.group = ids_.group(origin.comm);
  payload.rank = origin.comm.rank;
  payload.rank_count = origin.comm.size;
  payload.stream = static_cast<std::uint16_t>(info.stream);
  payload.task = info.task;
  payload.die = detail.die;
  payload.mission = detail.mission;
  payload.instruction = detail.instruction;
  if constexpr (requires { payload.channels; }) {
    for (std::size_t index = 0; index < CcuDetail::max_channels; ++index) {
      const bool is_used = index < detail.channel_count;
      payload.channels[index] = is_used ? detail.channels[index] : UINT16_MAX;
      payload.remote_ranks[index] = is_used ? detail.channel_peers[index] : UINT32_MAX;
    }
  }
  return send_additional({origin.comm, origin.thread, Aging::kept}, info.time, payload);
}

template <class Payload>
bool Encoder::send_compact(const Origin& origin, Time time, const Payload& payload) {
  const Compact<Payload> record{.thread = origin.thread, .time = time, .data = payload};
  return library_.report_compact(origin.aging, &record, sizeof record) == 0;
}

template <class Payload>
bool Encoder::send_additional(const Origin& origin, Time time, const Payload& payload) {
  const Additional<Payload> record{.thread = origin.thread, .time = time, .data = payload};
  return library_.report_additional(origin.aging, &record, sizeof record) == 0;
}

}  // namespace hccl_diag::profapi
