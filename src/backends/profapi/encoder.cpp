#include "backends/profapi/encoder.hpp"

#include <new>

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

constexpr ApiRecord api_record_of(const TaskSpan& span, ThreadId thread) {
  return {.level = level::hccl,
          .type = span.main_stream ? api_type::main_stream : api_type::side_stream,
          .thread = thread,
          .begin = span.begin,
          .end = span.end};
}

/// The fields that the records of consecutive tasks share, in the form in which they are sent.
struct SharedFields {
  SharedFields(const CommInfo& comm, TaskContext context)
      : rank(comm.rank),
        rank_count(comm.size),
        op(op_index(context.op_kind)),
        data_type(data_type_code(context.data_type)) {}

  Rank rank;
  std::uint32_t rank_count;
  std::uint8_t op;
  std::uint8_t data_type;
};

template <class Payload>
[[gnu::always_inline]] inline void describe_task(Payload& payload, const PackedTask& task, TaskType type, Rank peer,
                                                 const SharedFields& shared) {
  payload.rank = shared.rank;
  payload.remote_rank = peer == no_rank ? shared.rank : peer;
  payload.rank_count = shared.rank_count;
  payload.op_index = shared.op;
  payload.data_type = shared.data_type;
  payload.notify = has_notify_field(type) ? task.notify : 0;
  if (has_memory_fields(type)) {
    payload.source = task.source;
    payload.destination = task.destination;
    payload.bytes = task.bytes;
  } else {
    payload.source = payload.destination = no_address;
    payload.bytes = 0;
  }
}

}  // namespace

[[gnu::always_inline]] inline void Encoder::append_api(const ApiRecord& record, StringKey item) const {
  ApiRecord* const appended = new (out_.reserve<ApiRecord>(1)) ApiRecord(record);
  out_.set_id(&appended->item, item);
  out_.commit<ApiRecord>(Format::api, 1);
}

template <class Record>
[[gnu::always_inline]] inline void Encoder::append(Format format, Time time, const decltype(Record::data)& payload,
                                                   auto&& set_ids) const {
  auto* const appended = new (out_.reserve<Record>(1)) Record{.thread = thread_, .time = time, .data = payload};
  set_ids(appended->data);
  out_.commit<Record>(format, 1);
}

template <class Payload>
void Encoder::set_task_ids(Payload& payload, TaskType type) const {
  out_.set_id(&payload.item, string_key::of(type));
  if (payload.op_index == invalid_op_index) {
    payload.op_tag = invalid_op_tag;
  } else {
    out_.set_id(&payload.op_tag, string_key::first_op_tag + payload.op_index);
  }
  out_.set_id(&payload.group, string_key::group);
}

void Encoder::encode_spans(std::span<const PackedTask> tasks) const {
  const KnownIds& known = *out_.known_ids();
  const ThreadId thread = thread_;
  ApiRecord* const first = out_.reserve<ApiRecord>(tasks.size());
  ApiRecord* next = first;
  for (const PackedTask& task : tasks) {
    if (!has_span(task)) continue;
    const StringKey item = string_key::of(task.type);
    ApiRecord& record = *new (next++) ApiRecord(api_record_of(TaskSpan::of(task), thread));
    record.item = known.find(item);
    if (record.item == 0) [[unlikely]] {
      out_.set_id(&record.item, item);
    }
  }
  out_.commit<ApiRecord>(Format::api, static_cast<std::size_t>(next - first));
}

void Encoder::encode_details(std::span<const PackedTask> tasks, TaskContext context) const {
  while (!tasks.empty()) {
    if (has_dpu_record(tasks.front().type)) {
      encode_dpu_details(tasks.front(), context);
      tasks = tasks.subspan(1);
    } else {
      tasks = tasks.subspan(encode_plain_details(tasks, context));
    }
  }
}

// Stops at the first task of the DPU, and returns how many it has encoded.
std::size_t Encoder::encode_plain_details(std::span<const PackedTask> tasks, TaskContext context) const {
  using TaskRecord = RecordBlock::TaskRecord;
  const KnownIds& known = *out_.known_ids();
  const ThreadId thread = thread_;
  const SharedFields shared(comm_, context);
  const StringId group = known.find(string_key::group);
  const StringId tag =
      shared.op == invalid_op_index ? invalid_op_tag : known.find(string_key::first_op_tag + shared.op);
  const bool lacks_shared_id = group == 0 || tag == 0;

  TaskRecord* const first = out_.reserve<TaskRecord>(tasks.size());
  TaskRecord* next = first;
  for (const PackedTask& task : tasks) {
    const TaskType type = task.type;
    if (has_dpu_record(type)) break;
    const Rank peer = task.peer;
    const StringId item = known.find(string_key::of(type));
    TaskRecord& record = *next++;
    TaskPayload& payload = record.data;
    record.thread = thread;
    record.time = task.end;
    payload.item = item;
    payload.op_tag = tag;
    payload.group = group;
    payload.transport = peer == no_rank ? transport::local : transport::ub;
    describe_task(payload, task, type, peer, shared);
    payload.link = has_memory_fields(type) ? static_cast<std::uint32_t>(task.link) : peer == no_rank ? 0 : UINT32_MAX;
    if (item == 0 || lacks_shared_id) set_task_ids(payload, type);
  }
  const auto count = static_cast<std::size_t>(next - first);
  out_.commit<TaskRecord>(Format::task, count);
  return count;
}

void Encoder::encode(const TaskSpan& span) const {
  append_api(api_record_of(span, thread_), string_key::of(span.type));
}

void Encoder::encode(const LaunchSpan& span) const {
  ApiRecord record{
      .level = level::node, .type = api_type::node_launch, .thread = thread_, .begin = span.begin, .end = span.end};
  if (span.layer == LaunchSpan::Layer::acl) {
    record.level = level::acl;
    record.type = api_type::first_op + op_index(span.what.kind);
  } else if (span.layer == LaunchSpan::Layer::hccl) {
    record.level = level::hccl;
    record.type = api_type::main_stream;
  }
  append_api(record, string_key::of(span.what));
}

void Encoder::encode(const NodeInfo& info) const {
  const StringKey name = string_key::of(info.what);
  append<Compact<NodeBasicPayload>>(Format::compact, info.time, {}, [&](NodeBasicPayload& payload) {
    out_.set_id(&payload.op_name, name);
    out_.set_id(&payload.op_type, name);
  });
}

void Encoder::encode(const OpInfo& info) const {
  append<Compact<OpInfoPayload>>(Format::compact, info.time,
                                 {.data_type = data_type_code(info.data_type), .count = info.count},
                                 [&](OpInfoPayload& payload) {
                                   out_.set_id(&payload.algorithm, string_key::algorithm);
                                   out_.set_id(&payload.group, string_key::group);
                                 });
}

void Encoder::encode(const CcuInfo& info) const {
  const CcuDetail& detail = info.detail;
  switch (detail.kind) {
    case CcuKind::wait:
      return encode_ccu(info, CcuChannelsPayload<CcuWaitFields>{.fields = {.cke = detail.cke, .mask = detail.mask}});
    case CcuKind::group:
      return encode_ccu(info, CcuChannelsPayload<CcuGroupFields>{
                                  .fields = {detail.reduce, detail.input_type, detail.output_type, detail.bytes}});
    default:
      return encode_ccu(info, CcuTaskPayload{});
  }
}

void Encoder::encode(const Mc2Group& group) const {
  const Mc2Payload payload{.rank_count = comm_.size,
                           .rank = comm_.rank,
                           .parent_rank = group.parent_rank,
                           .kfc_stream = group.kfc_stream,
                           .stream_count = group.stream_count,
                           .streams = group.streams};
  append<Additional<Mc2Payload>>(Format::additional, group.time, payload,
                                 [&](Mc2Payload& appended) { out_.set_id(&appended.group, string_key::group); });
}

void Encoder::encode_dpu_details(const PackedTask& task, TaskContext context) const {
  DpuTaskPayload payload{.begin = task.begin,
                         .task = task.id,
                         .kernel_task = context.kernel_task,
                         .stream = static_cast<std::uint16_t>(task.stream),
                         .device = static_cast<std::uint16_t>(comm_.device),
                         .link = static_cast<std::uint8_t>(task.link)};
  describe_task(payload, task, task.type, task.peer, SharedFields(comm_, context));
  append<Additional<DpuTaskPayload>>(Format::additional, task.end, payload,
                                     [&](DpuTaskPayload& appended) { set_task_ids(appended, task.type); });
}

template <class Payload>
void Encoder::encode_ccu(const CcuInfo& info, Payload payload) const {
  const CcuDetail& detail = info.detail;
  payload.rank = comm_.rank;
  payload.rank_count = comm_.size;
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
  append<Additional<Payload>>(Format::ccu, info.time, payload, [&](Payload& appended) {
    out_.set_id(&appended.item, string_key::of(detail.name));
    out_.set_id(&appended.group, string_key::group);
  });
}

}  // namespace hccl_diag::profapi
