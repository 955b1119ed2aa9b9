#pragma once

#include <vector>

#include "actors/comm_tracker.hpp"

namespace hccl_diag::test {

/// Feeds calls to a tracker as a caller would, and keeps all that comes out.
struct Tracked {
  using TaskRecord = profapi::RecordBlock::TaskRecord;

  explicit Tracked(bool profiled = true) : tracker(profiled, SwitchTable::source) {
    batch.source = std::make_shared<const CommInfo>();
    set({.capture = CaptureLevel::tasks});
  }

  void post(const auto& call) { actors::Calls::post(batch.slots, call); }

  void set(Switches switches) {
    stamp.switches = switches;
    post(stamp);
  }
  void start(std::uint64_t mask = 0x803) { set(stamp.switches.started(groups_of(mask, SwitchTable::source))); }
  void stop() { set(stamp.switches.stopped()); }

  /// A call that is `lost` reaches the tracker only through the next stamp.
  void register_op(OpMode mode = OpMode::eager, OpKind kind = OpKind::all_reduce, bool lost = false) {
    const Op op{.id = OpId::collective(stamp.op.number() + 1), .kind = kind, .mode = mode};
    stamp.op = op.id;
    stamp.registered = actors::RegisteredOp::of(op);
    lost ? post(stamp) : post(actors::OpBegun::of(op, true));
  }

  /// Its end is its id, by which its records can be told.
  void add_task(std::uint32_t id, std::uint32_t stream = 0) {
    post(actors::TaskAdded{.end = id, .stream = stream, .id = id});
  }
  void report() { post(actors::OpReported{}); }

  void end_batch() {
    batch.clear_results();
    tracker.track(batch);
    events.insert(events.end(), batch.events.begin(), batch.events.end());
    for (const profapi::RecordBlock& block : batch.records) {
      record_count += block.count_to_send() + block.to_cache().size();
      to_cache.insert(to_cache.end(), block.to_cache().begin(), block.to_cache().end());
      block.for_each_run([&]<class Record>(profapi::RecordBlock::Format, const Record* first, const Record* end) {
        if constexpr (std::is_same_v<Record, TaskRecord>) details.insert(details.end(), first, end);
      });
    }
    batch.slots.clear();
  }

  /// The tasks whose details are to be sent.
  std::vector<std::uint32_t> detailed() {
    end_batch();
    std::vector<std::uint32_t> ids;
    for (const TaskRecord& record : details) ids.push_back(static_cast<std::uint32_t>(record.time));
    return ids;
  }

  /// The tasks whose details are to be cached.
  std::vector<std::uint32_t> cached() {
    end_batch();
    std::vector<std::uint32_t> ids;
    for (const ProfilerRecord& record : to_cache) {
      if (const auto* info = std::get_if<TaskInfo>(&record.content)) ids.push_back(info->task.id);
    }
    return ids;
  }

  actors::CommTracker tracker;
  actors::Stamp stamp{.thread = 1};
  actors::Batch batch;
  std::vector<Event> events;
  std::vector<TaskRecord> details;
  std::vector<ProfilerRecord> to_cache;
  std::size_t record_count = 0;
};

}  // namespace hccl_diag::test
