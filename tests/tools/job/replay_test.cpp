#include "job/replay.hpp"

#include <catch2/catch.hpp>

#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives {
namespace {

/// The microseconds at which the replay ends, if each rank's work takes `scale[rank]` times as long.
double replayed(const test::ModelScript& script, const std::vector<float>& scale) {
  const Job job = script.build();
  const ExecutionGraph graph(job);
  const Clocks clocks = align_clocks(job);
  const Timelines timelines = build_timelines(graph, clocks, Splits(graph, clocks));
  std::vector<ReplayTrack> tracks;
  for (std::size_t rank = 0; rank < timelines.ranks.size(); ++rank) {
    ReplayTrackBuilder builder(rank, timelines.ranks[rank]);
    for (const Segment& segment : timelines.ranks[rank].segments)
      builder.add(segment, false, {.work = segment.after_end});
    std::move(builder).finish(tracks);
  }
  const Replay replay(std::move(tracks), timelines.sync_point_count);
  return replay.run([&](const ReplayNode& node, std::size_t rank) { return node.work * scale[rank]; }) / 1000;
}

Shape message(OpKind kind, Rank peer, bool blocking = true) {
  return {.bytes = 8, .peer = peer, .kind = kind, .blocking = blocking};
}

/// Every rank begins at 0 and ends this at 10.
test::ModelScript started(std::uint32_t size) {
  test::ModelScript script(size);
  for (Rank rank = 0; rank < size; ++rank) script.all_reduce(rank, 0, 10);
  return script;
}

}  // namespace

TEST_CASE("a replay gives back the recorded end, and a faster rank wins only until the next slowest") {
  test::ModelScript script = started(3);
  script.all_reduce(0, 110, 420);
  script.all_reduce(1, 210, 420);
  script.all_reduce(2, 410, 420);
  CHECK(replayed(script, {1, 1, 1}) == Approx(420));
  CHECK(replayed(script, {0, 1, 1}) == Approx(420));
  CHECK(replayed(script, {1, 1, 0.25}) == Approx(220));
}

TEST_CASE("calls that are waited for together hold a rank only until the last of their peers") {
  test::ModelScript script = started(3);
  script.wait(0, script.call(0, 11, 920, message(OpKind::receive, 1, false)), 15, 920);
  script.wait(0, script.call(0, 12, 920, message(OpKind::receive, 2, false)), 15, 920);
  script.call(1, 110, 111, message(OpKind::send, 0));
  script.call(2, 910, 911, message(OpKind::send, 0));
  CHECK(replayed(script, {1, 1, 1}) == Approx(920));
  CHECK(replayed(script, {1, 1, 0}) == Approx(120));
}

TEST_CASE("a buffered send does not wait for its receive") {
  test::ModelScript script = started(2);
  script.call(0, 20, 21, message(OpKind::send, 1));
  script.call(1, 110, 111, message(OpKind::receive, 0));
  script.call(0, 1021, 1022, {.kind = OpKind::barrier, .blocking = true});
  script.call(1, 111, 1022, {.kind = OpKind::barrier, .blocking = true});
  CHECK(replayed(script, {1, 5}) == Approx(1022));
}

TEST_CASE("the time in a probe is left to the receive that follows it") {
  test::ModelScript script = started(2);
  script.call(0, 20, 511, message(OpKind::probe, 1));
  script.call(0, 511, 512, message(OpKind::receive, 1));
  script.call(1, 510, 511, message(OpKind::send, 0));
  CHECK(replayed(script, {1, 1}) == Approx(512).margin(1));
  CHECK(replayed(script, {1, 0.1F}) == Approx(62).margin(1));
}

TEST_CASE("calls that wait for each other in a circle do not stop a replay") {
  std::vector<ReplayTrack> tracks = {{.rank = 0, .nodes = {{.waits_for = 0, .arrives_at = 1, .work = 5}}},
                                     {.rank = 1, .nodes = {{.waits_for = 1, .arrives_at = 0, .work = 7}}}};
  Replay replay(std::move(tracks), 2);
  CHECK(replay.run([](const ReplayNode& node, std::size_t) { return node.work; }) == 12);
}

}  // namespace hccl_diag::collectives
