#include <catch2/catch.hpp>

#include "tests/src/actors/tracked.hpp"
#include "tests/support/property.hpp"

using namespace hccl_diag;
using test::Tracked;
using Ids = std::vector<std::uint32_t>;

TEST_CASE("a task is an event at once, and a record only when its op is reported") {
  Tracked comm;
  comm.start();
  comm.register_op();
  comm.add_task(1);
  CHECK(comm.detailed().empty());
  CHECK(std::get<Task>(comm.events.at(1)).op == OpId::collective(1));
  comm.report();
  CHECK(comm.detailed() == Ids{1});
  CHECK(std::get<OpMark>(comm.events.at(2)).mark == Mark::launched);
}

TEST_CASE("a communicator that is not profiled yields events alone") {
  Tracked comm(false);
  comm.start();
  comm.register_op(OpMode::graph);
  comm.add_task(1);
  comm.report();
  comm.end_batch();
  CHECK(comm.events.size() == 3);
  CHECK(comm.record_count == 0);
}

TEST_CASE("the capture level keeps events from the capture and nothing from msprof") {
  Tracked comm;
  comm.set({.capture = CaptureLevel::ops});
  comm.start();
  comm.register_op();
  comm.add_task(1);
  comm.report();
  CHECK(comm.detailed() == Ids{1});
  CHECK(comm.events.size() == 2);
}

TEST_CASE("after a lost Register, tasks still belong to the right op") {
  Tracked comm;
  comm.start();
  comm.register_op(OpMode::eager, OpKind::all_reduce);
  comm.register_op(OpMode::eager, OpKind::broadcast, true);
  comm.add_task(1);
  comm.report();
  comm.end_batch();
  CHECK(std::get<Task>(comm.events.at(1)).op == OpId::collective(2));
  CHECK(comm.details.at(0).data.op_index == profapi::op_index(OpKind::broadcast));
}

TEST_CASE("a START within a batch begins a new block, in which no string id is known") {
  Tracked comm;
  const auto report_op = [&] {
    comm.register_op();
    comm.add_task(1);
    comm.report();
  };
  comm.start();
  report_op();
  comm.end_batch();
  comm.batch.records.at(0).fill_missing_ids([](profapi::StringKey) { return 7; });

  report_op();
  comm.start();
  report_op();
  comm.end_batch();
  REQUIRE(comm.batch.records.size() == 2);
  CHECK(comm.batch.records[0].epoch() == 1);
  CHECK(comm.batch.records[1].epoch() == 2);
  CHECK(comm.details.at(1).data.group == 7);
  CHECK(comm.details.at(2).data.group == 0);
}

TEST_CASE("an overflow drain caches each task by its own op's mode") {
  Tracked comm;
  comm.register_op(OpMode::graph);
  comm.add_task(1);
  comm.register_op(OpMode::eager);
  for (std::uint32_t id = 2; id < actors::PendingTasks::limit + 10; ++id) comm.add_task(id);
  CHECK(comm.cached() == Ids{1});
}

TEST_CASE("destruction reports the pending tasks and caches none") {
  Tracked comm;
  comm.start();
  comm.register_op(OpMode::graph);
  comm.add_task(1);
  comm.post(actors::Destroyed{});
  CHECK(comm.detailed() == Ids{1});
  CHECK(comm.cached().empty());
}

namespace {

/// HCCL's rules for task details, written the plain way.
struct PlainRules {
  void register_op(bool graph) {
    if (on && std::exchange(must_reset, false)) pending.clear();
    has_op = true;
    in_graph = graph;
  }
  void report() {
    for (const auto& [id, had_op] : std::exchange(pending, {})) {
      if (had_op && on) sent.push_back(id);
      if (had_op && in_graph) cached.push_back(id);
    }
  }

  bool on = false, must_reset = false, has_op = false, in_graph = false;
  std::vector<std::pair<std::uint32_t, bool>> pending;
  Ids sent, cached;
};

}  // namespace

TEST_CASE("any series of calls, cut into batches anywhere, gives the details that the plain rules give") {
  test::check_property([] {
    Tracked comm;
    PlainRules rules;
    std::uint32_t tasks = 0;
    for (const int action : *rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 12)))) {
      if (action < 2) {
        comm.register_op(action == 0 ? OpMode::eager : OpMode::graph);
        rules.register_op(action == 1);
      } else if (action < 4 && rules.has_op) {
        comm.report();
        rules.report();
      } else if (action == 4) {
        comm.start();
        rules.must_reset |= !std::exchange(rules.on, true);
      } else if (action == 5) {
        comm.stop();
        rules.on = false;
      } else if (action == 6) {
        comm.end_batch();
      } else {
        comm.add_task(++tasks, static_cast<std::uint32_t>(action));
        rules.pending.emplace_back(tasks, rules.has_op);
      }
    }
    RC_ASSERT(comm.detailed() == rules.sent);
    RC_ASSERT(comm.cached() == rules.cached);
    const auto is_task = [](const Event& event) { return std::holds_alternative<Task>(event); };
    RC_ASSERT(std::count_if(comm.events.begin(), comm.events.end(), is_task) == std::ptrdiff_t{tasks});
  });
}
