#include "export/msprof/msprof_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "backends/profapi/wire/host_payloads.hpp"
#include "backends/profapi/wire/names.hpp"
#include "export/msprof/msprof_plan.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "io/output/output_file.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag::collectives {
namespace {

/// One stream of records, in files of the profiler's own size. msprof loses a whole stream that is cut inside a
/// record, so a file ends only between two.
class Slices {
 public:
  explicit Slices(std::filesystem::path stem) : stem_(std::move(stem)) {}

  template <class Record>
  void add(const Record& record) {
    add_bytes({reinterpret_cast<const char*>(&record), sizeof record});
  }

  void add_bytes(std::string_view record) {
    if (!file_ || size_ + record.size() > slice_bytes) {
      close();
      file_.emplace(fmt::format("{}.slice_{}", stem_.string(), count_++));
      size_ = 0;
    }
    file_->write(record);
    size_ += record.size();
  }

  void close() {
    if (file_) file_->commit();
    file_.reset();
  }

 private:
  static constexpr std::size_t slice_bytes = 2 << 20;

  std::filesystem::path stem_;
  std::optional<OutputFile> file_;
  std::size_t size_ = 0;
  unsigned count_ = 0;
};

class RecordWriter {
 public:
  RecordWriter(const std::filesystem::path& directory, const Job& job, const RankRecord& rank, const MsprofClock& clock)
      : directory_(directory), job_(job), rank_(rank), clock_(clock) {}

  void write(const PlannedOp& op) {
    const Shape& shape = rank_.shape_of(*op.call.call);
    const profapi::StringId name = id_of(msprof_op_name(shape.kind));
    write_api(profapi::level::node, profapi::api_type::node_launch, op.thread, op.host, name);
    if (op.tasks.empty()) return;

    const profapi::StringId group = id_of(job_.communicator(*op.call.membership).name);
    const std::string_view algorithm = rank_.name(shape.algorithm);
    const std::uint64_t end = clock_.ticks(op.host.end);
    nodes_.add(profapi::Compact<profapi::NodeBasicPayload>{
        .thread = op.thread, .time = end, .data = {.op_name = name, .op_type = name}});
    // msprof multiplies the count by the type's size, so an op of another type is counted in bytes.
    const bool is_typed = size_of(shape.data_type) != 0;
    const std::uint8_t data_type = profapi::data_type_code(is_typed ? shape.data_type : DataType::int8);
    ops_.add(
        profapi::Compact<profapi::OpInfoPayload>{.thread = op.thread,
                                                 .time = end,
                                                 .data = {.data_type = data_type,
                                                          .algorithm = id_of(algorithm.empty() ? "N/A" : algorithm),
                                                          .count = is_typed ? shape.count : shape.bytes,
                                                          .group = group}});
    const profapi::TaskPayload common{
        .op_tag = name,
        .group = group,
        .rank = op.call.membership->rank,
        .rank_count = job_.communicator(*op.call.membership).size(),
        .context = UINT32_MAX,
        .op_index = shape.reduce <= ReduceOp::min ? static_cast<std::uint32_t>(shape.reduce) : UINT32_MAX,
        .data_type = data_type};
    for (const PlannedTask& task : op.tasks) write_task(op, task, common);
  }

  std::vector<std::uint32_t> finish() {
    Slices types(host_file("additional.type_info_dic"));
    types.add_bytes(
        "10000_5:launch\n10000_0:node_basic_info\n10000_10:hccl_op_info\n5500_65537:master\n5500_65538:slave\n"
        "5500_0:hccl_info\n5000_802:task_track\n");
    for (const auto& [code, name] : runtime_types_) {
      types.add_bytes(fmt::format("{}_{}:{}\n", TaskTrackPayload::level, code, name));
    }
    for (Slices* stream : {&types, &strings_, &apis_, &nodes_, &ops_, &details_, &launches_}) stream->close();
    std::vector<std::uint32_t> devices;
    for (auto& [device, stream] : schedulers_) {
      stream.close();
      devices.push_back(device);
    }
    return devices;
  }

 private:
  std::filesystem::path host_file(std::string_view stream) const {
    return directory_ / "host" / "data" / fmt::format("unaging.{}", stream);
  }

  /// Returns a string's id. It must be the profiler's own hash, which msprof-analyze recomputes from a group's name.
  profapi::StringId id_of(std::string_view text) {
    if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
    std::string line = valid_utf8(text);
    std::ranges::replace_if(
        line, [](unsigned char byte) { return byte < ' '; }, ' ');
    profapi::StringId id = std::stoull(ascend::group_id_of(line));
    while (!used_ids_.insert(id).second) ++id;
    ids_.emplace(text, id);
    strings_.add_bytes(fmt::format("{}:{}\n", id, line));
    return id;
  }

  /// msprof's id for the host cannot be a device's too, so that device takes the lowest id that the rank leaves free.
  std::uint16_t device_of(const Membership& member) const {
    std::uint32_t device = member.device;
    if (device >= msprof_host) {
      device = 0;
      while (std::ranges::count(rank_.memberships, device, &Membership::device) != 0) ++device;
    }
    return static_cast<std::uint16_t>(device);
  }

  void write_api(std::uint16_t level, std::uint32_t type, ThreadId thread, const Period& span, profapi::StringId name) {
    apis_.add(profapi::ApiRecord{.level = level,
                                 .type = type,
                                 .thread = thread,
                                 .begin = clock_.ticks(span.begin),
                                 .end = clock_.ticks(span.end),
                                 .item = name});
  }

  void write_task(const PlannedOp& op, const PlannedTask& planned, profapi::TaskPayload detail) {
    const Task& task = *planned.task;
    const MsprofTaskKind& kind = planned.kind;
    detail.item = id_of(kind.name);
    detail.remote_rank = task.peer == no_rank ? detail.rank : task.peer;
    detail.plane = planned.plane;
    if (!planned.is_padding) {
      detail.notify = task.notify;
      detail.source = task.source;
      detail.destination = task.destination;
      detail.bytes = task.bytes;
    }
    detail.link = kind.link == Link::unknown ? UINT32_MAX : static_cast<std::uint32_t>(kind.link);
    detail.transport = kind.transport;
    detail.rdma_type = static_cast<std::uint32_t>(kind.rdma_type);

    write_api(profapi::level::hccl,
              planned.plane == 0 ? profapi::api_type::main_stream : profapi::api_type::side_stream, op.thread,
              planned.host, detail.item);
    // A record belongs to a span if it is stamped after the span's beginning and no later than its end.
    const std::uint64_t stamp = clock_.ticks(planned.host.end);
    const std::uint16_t device = device_of(*op.call.membership);
    details_.add(profapi::Additional<profapi::TaskPayload>{.thread = op.thread, .time = stamp, .data = detail});
    launches_.add(profapi::Compact<TaskTrackPayload>{
        .thread = op.thread,
        .time = stamp,
        .data = {.device = device, .stream = planned.stream, .task = planned.id, .task_type = kind.runtime.code}});
    runtime_types_.emplace(kind.runtime.code, kind.runtime.name);

    Slices& scheduler = scheduler_of(device);
    SchedulerRecord record{.stream = planned.stream, .task = planned.id, .ticks = clock_.ticks(planned.device.begin)};
    record.header = static_cast<std::uint16_t>(kind.runtime.queue_entry << SchedulerRecord::queue_entry_shift);
    scheduler.add(record);
    record.header |= 1;
    record.ticks = clock_.ticks(planned.device.end);
    scheduler.add(record);
  }

  Slices& scheduler_of(std::uint32_t device) {
    if (const auto found = schedulers_.find(device); found != schedulers_.end()) return found->second;
    const auto stem = directory_ / fmt::format("device_{0}/data/stars_soc.data.{0}", device);
    return schedulers_.try_emplace(device, stem).first->second;
  }

  const std::filesystem::path& directory_;
  const Job& job_;
  const RankRecord& rank_;
  const MsprofClock& clock_;

  std::map<std::string, profapi::StringId, std::less<>> ids_;
  std::set<profapi::StringId> used_ids_;
  std::map<std::uint32_t, std::string_view> runtime_types_;

  Slices strings_{host_file("additional.hash_dic")};
  Slices apis_{host_file("api_event.data")};
  Slices nodes_{host_file("compact.node_basic_info")};
  Slices ops_{host_file("compact.hccl_op_info")};
  Slices details_{host_file("additional.hccl_info")};
  Slices launches_{host_file("compact.task_track")};
  std::map<std::uint32_t, Slices> schedulers_;
};

}  // namespace

std::vector<std::uint32_t> write_msprof_records(const std::filesystem::path& directory, const Job& job,
                                                const RankRecord& rank, const MsprofPlan& plan,
                                                const MsprofClock& clock) {
  RecordWriter writer(directory, job, rank, clock);
  for (const PlannedOp& op : plan.ops) writer.write(op);
  return writer.finish();
}

}  // namespace hccl_diag::collectives
