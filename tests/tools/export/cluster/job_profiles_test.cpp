#include <catch2/catch.hpp>

#include "export/cluster/cluster.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/read_profile.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::cluster {
namespace {

using test::millisecond;

/// Exports the job and reads the files back.
std::vector<ascend::Profile> exported(test::ScriptedJob& job) {
  job.exit();
  const WarningSink warn = [&](std::string_view warning) { job.warnings.emplace_back(warning); };
  const test::TempDir out;
  export_profiles(profiles_of(job.load({.depth = collectives::Depth::tasks}), warn), out.path(), warn);
  std::vector<ascend::Profile> profiles;
  for (const auto& folder : ascend::find_profiles(out.path(), warn)) {
    profiles.push_back(ascend::read_profile(folder, ascend::Timeline::always));
    REQUIRE(profiles.back().problems.empty());
  }
  return profiles;
}

std::string link_totals(const ascend::Profile& profile) {
  std::string text;
  for (const ascend::Link& link : profile.links) {
    if (!ascend::is_summable(link.key.name)) continue;
    text += std::string(link.key.name) + " " + std::to_string(link.source) + "-" + std::to_string(link.target) + " " +
            std::string(link.transport) + " " + std::to_string(static_cast<int>(link.megabytes)) + "; ";
  }
  return text;
}

}  // namespace

TEST_CASE("without tasks, the time beyond the last rank's counts as waiting") {
  test::ScriptedJob job(3);
  job[2].pass(5 * millisecond);
  job.all_call(job.add_comm("group_name_0", {0, 2}), test::all_reduce(1'000'000), 2 * millisecond);
  const auto profiles = exported(job);

  const ascend::Op& early = profiles.at(0).ops.at(0);
  CHECK(early.key.text() == "hcom_allReduce__612_0_1@5862276093215481612");
  CHECK(early.times.wait_ms == Approx(5));
  CHECK(early.times.transit_ms == Approx(2));
  CHECK(early.traffic.of(profiles[0].traffic)[0].megabytes == 4);
  CHECK(profiles.at(2).ops.at(0).times.wait_ms == 0);
  CHECK(link_totals(profiles[2]) == "allreduce-total 1-1 LOCAL 0; ");
}

TEST_CASE("tasks and sends give links, and every rank has its link to itself") {
  test::ScriptedJob job(2, {.ranks_per_host = 1});
  const OpId op = job[0].begin(job.world, test::all_reduce());
  job[0].add_task(job.world,
                  {.op = op, .end = millisecond, .bytes = 8'000'000, .peer = 1, .link = Link::ub, .main_stream = true});
  job[0].pass(millisecond).end(job.world, op);
  job[0].call(job.world, test::send_to(1, 0, 500'000));
  const auto profiles = exported(job);

  CHECK(link_totals(profiles.at(0)) ==
        "send-total 0-0 LOCAL 0; send-total 0-1 RDMA 2; allreduce-total 0-0 LOCAL 0; allreduce-total 0-1 UB 8; ");
  CHECK(profiles[0].ops.at(0).key.p2p);
}

TEST_CASE("the time that one end of a message waits for the other is no transit") {
  const Rank late = GENERATE(0, 1);
  test::ScriptedJob job(2);
  job[late].pass(5 * millisecond);
  job[0].call(job.world, test::send_to(1), (late == 0 ? 2 : 7) * millisecond);
  job[1].call(job.world, test::receive_from(0), (late == 1 ? 2 : 7) * millisecond);
  const auto profiles = exported(job);

  REQUIRE(profiles.size() == 2);
  for (const Rank rank : {0, 1}) {
    REQUIRE(profiles[rank].ops.size() == 1);
    CHECK(profiles[rank].ops[0].times.transit_ms == Approx(2));
    CHECK(profiles[rank].ops[0].times.wait_ms == Approx(rank == late ? 0 : 5));
  }
}

TEST_CASE("an op whose only task is a kernel keeps its bytes and its time") {
  test::ScriptedJob job(1);
  const OpId op = job[0].begin(job.world, test::all_reduce(1'000'000));
  job[0].add_task(job.world, {.op = op, .end = millisecond, .type = TaskType::aicpu_kernel, .main_stream = true});
  job[0].pass(2 * millisecond).end(job.world, op);
  const auto profiles = exported(job);

  const ascend::Op& stored = profiles.at(0).ops.at(0);
  CHECK(stored.times.transit_ms == Approx(2));
  REQUIRE(stored.traffic.count == 1);
  CHECK(stored.traffic.of(profiles[0].traffic)[0].megabytes == 4);
}

TEST_CASE("step marks become steps") {
  test::ScriptedJob job(1);
  for (const std::uint64_t step : {7, 8}) {
    job[0].pass(millisecond).step(job.world, step);
    job[0].call(job.world, test::all_reduce(), step * millisecond);
  }
  const auto profiles = exported(job);
  CHECK(profiles.at(0).ops.at(1).key.step == "step8");
  CHECK(profiles[0].facts.steps.rows.at(1).step == "8");
  CHECK(profiles[0].facts.steps.rows[1].values.at(3) == Approx(8000));
}

TEST_CASE("launch times are not passed off as transfers") {
  test::ScriptedJob job(1);
  job[0].call(job.world, test::launch_only(test::all_reduce()));
  CHECK(exported(job).at(0).ops.at(0).times.transit_ms == 0);
  CHECK_THAT(job.warnings.at(0), Catch::Contains("launch"));
}

}  // namespace hccl_diag::cluster
