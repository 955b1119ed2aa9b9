#include <catch2/catch.hpp>

#include "analysis/summary/summary_output.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;
using Catch::Contains;

const std::string& world = ScriptedJob::world;

std::string text_of(ScriptedJob& job) {
  const Job model = job.load();
  return summary_text(summarise(model), model);
}

TEST_CASE("waiting that no other rank's data shows is not shown as zero") {
  ScriptedJob job(2);
  job.all_call(world, all_reduce(250), millisecond);
  job.exit();
  const Job model = job.load({.ranks = RankSet::parse("0")});
  CHECK_THAT(summary_text(summarise(model), model), Contains("Transfer") && !Contains("0 ns"));
}

TEST_CASE("a summary adds up calls by kind, size, communicator and rank") {
  ScriptedJob job(3);
  job[1].pass(2 * millisecond);
  job.all_call(world, all_reduce(250), millisecond);
  job.all_call(world, all_reduce(257), millisecond);
  job.all_call(job.add_comm("pair", {0, 2}), collective(OpKind::barrier));
  job.exit();

  const Summary summary = summarise(job.load());
  CHECK(summary.by_kind.at(OpKind::all_reduce) == Tally{.calls = 6,
                                                        .bytes = 6084,
                                                        .timed_calls = 6,
                                                        .timed_bytes = 6084,
                                                        .time = 10 * millisecond,
                                                        .longest = 3 * millisecond,
                                                        .wait = 4 * millisecond,
                                                        .transfer = 6 * millisecond});
  CHECK(summary.by_kind.at(OpKind::all_reduce).bandwidth() == Approx(608'400));
  CHECK(summary.by_size.at({OpKind::all_reduce, 1024}).calls == 3);
  CHECK(summary.by_size.at({OpKind::all_reduce, 2048}).calls == 3);
  CHECK(summary.by_communicator.at("pair").total.calls == 2);
  CHECK(summary.ranks.at(1).calls_by_kind == std::map<OpKind, std::uint64_t>{{OpKind::all_reduce, 2}});
  CHECK(summary.ranks.at(1).complete);
  CHECK_THAT(text_of(job), Contains("Nothing was dropped."));

  Summary twice = summary;
  twice.merge(summary);
  CHECK(twice.by_kind.at(OpKind::all_reduce).wait == 8 * millisecond);
  CHECK(twice.by_kind.at(OpKind::all_reduce).longest == 3 * millisecond);
  CHECK(twice.ranks.at(1).total.calls == 4);
}

TEST_CASE("a rank that dropped calls or left no mark of exit is not complete") {
  ScriptedJob job(2);
  job[0].set_dropping(true);
  job[0].begin(world, all_reduce());
  job[0].exit();
  job[1].begin(world, all_reduce());
  job[1].commit();

  const Summary summary = summarise(job.load());
  CHECK(summary.ranks.at(0).dropped == 1);
  CHECK_FALSE(summary.ranks.at(0).complete);
  CHECK_FALSE(summary.ranks.at(1).complete);
  CHECK_THAT(text_of(job), Contains("no mark of exit from rank 1") && Contains("1 call had not ended") &&
                               !Contains("Nothing was dropped"));
}

TEST_CASE("launch times are never shown as a bandwidth") {
  ScriptedJob job(2);
  job.all_call(world, launch_only(all_reduce()));
  job.exit();
  CHECK_THAT(text_of(job), Contains("launch-only") && Contains("Launch time") && !Contains("Bandwidth"));
}

TEST_CASE("a communicator's name cannot steer the terminal") {
  ScriptedJob job(1);
  job.all_call(job.add_comm("\x1b[2J", {0}), all_reduce());
  job.exit();
  CHECK_THAT(text_of(job), Contains("[2J") && !Contains("\x1b"));
}

}  // namespace
}  // namespace hccl_diag::test
