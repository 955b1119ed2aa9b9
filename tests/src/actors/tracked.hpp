#pragma once

#include <vector>

#include "actors/comm_tracker.hpp"

namespace hccl_diag::test {

/// Feeds calls to a tracker as a caller would, and keeps all that comes out.
struct Tracked {
  explicit Tracked(bool profiled = true) : tracker(profiled, SwitchTable::source) {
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

  /// Its begin is its id, by which a span can be told too.
  void add_task(std::uint32_t id, std::uint32_t stream = 0) {
    post(actors::TaskAdded{.begin = id, .stream = stream, .id = id});
  }
  void report() { post(actors::OpReported{}); }

  void end_batch() {
    tracker.track(batch);
    events.insert(events.end(), batch.events.begin(), batch.events.end());
    records.insert(records.end(), batch.records.begin(), batch.records.end());
    batch.slots.clear();
  }

  /// The tasks whose details were sent, or cached.
  std::vector<std::uint32_t> detailed(bool ProfilerRecord::Routing::*fate = &ProfilerRecord::Routing::send) {
    end_batch();
    std::vector<std::uint32_t> ids;
    for (const ProfilerRecord& record : records) {
      const auto* info = std::get_if<TaskInfo>(&record.content);
      if (info != nullptr && record.routing.*fate) ids.push_back(info->task.id);
    }
    return ids;
  }

  actors::CommTracker tracker;
  actors::Stamp stamp{.thread = 1};
  actors::Batch batch;
  std::vector<Event> events;
  std::vector<ProfilerRecord> records;
};

}  // namespace hccl_diag::test
