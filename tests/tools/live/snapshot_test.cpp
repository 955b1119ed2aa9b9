#include "live/snapshot/snapshot.hpp"

#include <catch2/catch.hpp>

#include "analysis/hang/diagnosis.hpp"
#include "formats/archive/archive_reader.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;
using Catch::Contains;

/// Two ranks on each of two hosts, with small segments.
struct Bundled {
  void work(int seconds) {
    for (int op = 0; op < 10 * seconds; ++op) job.all_call(ScriptedJob::world, all_reduce(), 100 * millisecond);
    job.pass(millisecond);
  }
  SnapshotPlan plan(const SnapshotOptions& options) const {
    return plan_snapshot(std::vector{job.directory()}, options, warn);
  }
  std::filesystem::path store(const SnapshotPlan& plan, const std::string& name) const {
    StringSink out;
    write_snapshot(plan, out, warn);
    return write_file(archives / name, out.take());
  }
  Job load(const std::vector<std::filesystem::path>& inputs, Depth depth = Depth::calls) const {
    return load_job(inputs, {.depth = depth}, warn);
  }

  ScriptedJob job{4, {.ranks_per_host = 2, .max_bytes = 256 << 10}};
  TempDir archives;
  WarningSink warn = [this](std::string_view warning) { job.warnings.emplace_back(warning); };
};

TEST_CASE_METHOD(Bundled, "a snapshot covers the time asked for, and leaves older segments out") {
  work(600);
  const Time seconds = GENERATE(1, 200);
  const Job loaded = load({store(plan({.last = seconds * second}), "all")});
  CHECK(loaded.ranks[0].period.length() >= seconds * second);
  CHECK(loaded.ranks[0].period.length() < job.load().ranks[0].period.length());
  CHECK(loaded.ranks[0].memberships[0].collectives.back().number == 6000);
}

TEST_CASE_METHOD(Bundled, "each host's snapshot has its own ranks, and together they name a rank that froze long ago") {
  work(10);
  for (const Rank rank : {0U, 1U, 3U}) job[rank].begin(ScriptedJob::world, all_reduce());
  job.pass(4000 * second, {2});
  job[2].leave_ring(true, 4000 * second);
  const SnapshotPlan first = plan({.last = second, .host = "node0"});
  CHECK(first.ranks == std::vector<Rank>{0, 1});
  CHECK(first.ranks_of_other_hosts == std::vector<Rank>{2, 3});
  store(first, "first");
  store(plan({.last = second, .host = "node1"}), "second");

  const hang::Diagnosis diagnosis = hang::diagnose(load({archives.path()}, Depth::newest));
  REQUIRE(diagnosis.culprits.size() == 1);
  CHECK(diagnosis.culprits[0].rank == 2);
  CHECK(diagnosis.culprits[0].condition == hang::Condition::frozen);
  CHECK(diagnosis.victims == std::vector<Rank>{0, 1, 3});
  CHECK(job.warnings.empty());
}

TEST_CASE_METHOD(Bundled, "a snapshot stands for the moment of its plan") {
  work(1);
  const SnapshotPlan early = plan({});
  work(1);
  CHECK(load({store(early, "early")}).ranks[3].memberships[0].progress.collectives == 10);
}

TEST_CASE_METHOD(Bundled, "of the attempts that ended earlier, a snapshot keeps the last") {
  work(1);
  for (const std::uint32_t restarts : {1U, 2U}) {
    ScriptedJob(4,
                {.directory = job.directory(), .start = script_epoch + restarts * 1000 * second, .restarts = restarts})
        .pass(second);
  }
  const Job loaded = load({store(plan({}), "all")});
  REQUIRE(loaded.attempts.size() == 2);
  CHECK(loaded.attempts[0].restarts == 1);
}

TEST_CASE_METHOD(Bundled, "archives are read only up to their limits") {
  work(10);
  const std::vector named = {store(plan({}), "all")};
  const InputFiles files = {file_on_disk(named[0])};
  CHECK(with_archive_members(files, named, warn).size() == 4);
  CHECK_THROWS_WITH(with_archive_members(files, named, warn, {.total_bytes = 4000}), Contains("unpack them with tar"));
  CHECK(with_archive_members(files, named, warn, {.member_bytes = 100}).empty());
  CHECK_THAT(job.warnings.at(0), Contains("larger than 100 B"));
}

}  // namespace
}  // namespace hccl_diag::test
