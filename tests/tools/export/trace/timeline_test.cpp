#include "export/trace/timeline.hpp"

#include <catch2/catch.hpp>

#include "io/input/json.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;

const std::string& world = ScriptedJob::world;

struct DrawnEvent {
  std::string phase, name, process, lane;
  double begin = 0;
  double end = 0;
};

class Drawing {
 public:
  explicit Drawing(ScriptedJob& script, Selection selection = {}) {
    selection.depth = Depth::tasks;
    const Job job = script.load(selection);
    StringSink out;
    write_timeline(out, job, align_clocks(job));

    JsonReader reader;
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> names;
    for (const simdjson::dom::element event : reader.parse(out.take(), "trace")["traceEvents"]) {
      const std::int64_t process = json_integer(event, "pid").value();
      const std::int64_t lane = json_integer(event, "tid").value_or(0);
      const std::string name(json_text(event, "name").value());
      if (name == "process_name" || name == "thread_name") names[{process, lane}] = *json_text(event["args"], "name");
      const double begin = json_real(event, "ts").value_or(0);
      events_.push_back({std::string(json_text(event, "ph").value()), name, names[{process, 0}], names[{process, lane}],
                         begin, begin + json_real(event, "dur").value_or(0)});
    }
  }

  std::vector<DrawnEvent> find(std::string_view phase, std::string_view name) const {
    std::vector<DrawnEvent> found;
    std::ranges::copy_if(events_, std::back_inserter(found),
                         [&](const DrawnEvent& event) { return event.phase == phase && event.name == name; });
    return found;
  }

  /// "Rank 0 Send", for the slice that a point of an arrow lies in.
  std::string slice_under(const DrawnEvent& point) const {
    const auto found = std::ranges::find_if(events_, [&](const DrawnEvent& event) {
      return event.phase == "X" && event.process == point.process && event.lane == point.lane &&
             event.begin <= point.begin && point.begin < event.end;
    });
    return found == events_.end() ? "" : found->process + " " + found->name;
  }

 private:
  std::vector<DrawnEvent> events_;
};

TEST_CASE("each rank is a process, with lanes for its communicators and streams") {
  ScriptedJob job(2);
  job.all_call(world, all_reduce(), 2 * millisecond);
  job[1].add_task(world, {.end = 500, .stream = 7});
  job.exit();
  const Drawing drawing(job);
  const DrawnEvent op = drawing.find("X", "AllReduce").at(1);
  CHECK(op.process == "Rank 1");
  CHECK(op.lane == "Group world Communication");
  CHECK(op.end - op.begin == 2000);
  CHECK(drawing.find("X", "Memcpy").at(0).lane == "Stream 7 of world");
}

TEST_CASE("calls that overlap get lanes of their own, and an unfinished one lasts to the end") {
  ScriptedJob job(1);
  job[0].begin(world, non_blocking(all_reduce()));
  job[0].pass(millisecond).call(world, all_reduce());
  job[0].call(world, all_reduce());
  job.pass(second);
  const std::vector<DrawnEvent> ops = Drawing(job).find("X", "AllReduce");
  CHECK(ops.at(0).end == 1'003'000);
  CHECK(ops.at(1).lane != ops.at(0).lane);
  CHECK(ops.at(2).lane == ops.at(1).lane);
}

TEST_CASE("an arrow leads from each notification to its wait") {
  ScriptedJob job(3);
  const bool names_peers = GENERATE(true, false);
  job.all_call(world, all_reduce());
  for (Rank rank = 0; rank < 3; ++rank) {
    const Rank next = (rank + 1) % 3;
    const Task task{.op = OpId::collective(1), .peer = names_peers ? next : no_rank};
    Task record = task;
    record.type = TaskType::notify_record;
    record.notify = names_peers ? 9 : 9 + next;
    job[rank].add_task(world, record);
    job[rank].add_task(
        world,
        {.op = task.op, .begin = 5, .end = 50, .notify = names_peers ? 9 : 9 + rank, .type = TaskType::notify_wait});
  }
  job.exit();

  const Drawing drawing(job);
  const std::vector<DrawnEvent> tails = drawing.find("s", "Notify");
  const std::vector<DrawnEvent> heads = drawing.find("f", "Notify");
  REQUIRE(tails.size() == 3);
  REQUIRE(heads.size() == 3);
  for (std::size_t rank = 0; rank < 3; ++rank) {
    CHECK(drawing.slice_under(tails[rank]) == "Rank " + std::to_string((rank + 2) % 3) + " Notify_Record");
    CHECK(drawing.slice_under(heads[rank]) == "Rank " + std::to_string(rank) + " Notify_Wait");
  }
  CHECK(Drawing(job, {.ranks = RankSet::parse("0-1")}).find("s", "Notify").size() == 1);
}

TEST_CASE("an arrow leads from a send to its receive") {
  ScriptedJob job(2);
  job[1].call(world, send_to(0));
  job[0].call(world, receive_from(1), 2 * millisecond);
  job.exit();
  const Drawing drawing(job);
  REQUIRE(drawing.find("s", "Message").size() == 1);
  REQUIRE(drawing.find("f", "Message").size() == 1);
  CHECK(drawing.slice_under(drawing.find("s", "Message").at(0)) == "Rank 1 Send");
  CHECK(drawing.slice_under(drawing.find("f", "Message").at(0)) == "Rank 0 Receive");
}

TEST_CASE("hosts whose clocks differ are drawn on one clock") {
  ScriptedJob job(2, {.ranks_per_host = 1, .clock_offset_per_host = 12 * second});
  for (int round = 0; round < 20; ++round) job.all_call(world, all_reduce());
  job.exit();
  const std::vector<DrawnEvent> ops = Drawing(job).find("X", "AllReduce");
  CHECK(ops.at(20).process == "Rank 1");
  CHECK(ops.at(20).end == Approx(ops.at(0).end).margin(100));
}

}  // namespace
}  // namespace hccl_diag::test
