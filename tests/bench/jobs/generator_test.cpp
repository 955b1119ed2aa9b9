#include <catch2/catch.hpp>

#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/ring_reader.hpp"
#include "backends/capture/reader/segment_reader.hpp"
#include "bench/jobs/captures.hpp"
#include "io/error.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::generator {
namespace {

TEST_CASE("a healthy generated job finishes, and each call ends after it began") {
  const Simulation job = simulate({.tensor = 2, .data = 3, .pipeline = 3, .steps = 3});
  CHECK_FALSE(job.hung);
  for (const SimulatedRank& rank : job.ranks) {
    CHECK(std::ranges::all_of(rank.calls, [](const SimulatedCall& call) { return call.end > call.begin; }));
  }
}

TEST_CASE("without noise, a pause costs a data-parallel job its length") {
  JobPlan plan{.tensor = 1, .data = 4, .pipeline = 1, .steps = 10, .noise = 0};
  const Time healthy = simulate(plan).duration;
  plan.faults = {{.kind = FaultKind::stutter, .rank = 2, .factor = 5}};
  CHECK(simulate(plan).duration - healthy == Approx(3 * 5 * layer_forward_ns).epsilon(0.01));
}

TEST_CASE("every kind of hang stops a generated job, and no slowdown does") {
  JobPlan plan{.steps = 4, .launch_only = GENERATE(false, true), .seed = GENERATE(range<std::uint64_t>(1, 6))};
  const auto kind = static_cast<FaultKind>(GENERATE(range(0, 8)));
  plan.faults = {seeded_fault(plan, kind)};
  CHECK(simulate(plan).hung == causes_hang(kind));
}

TEST_CASE("a fault outside the job is refused") {
  CHECK_THROWS_AS(simulate({.faults = {{.rank = 8}}}), Error);
  CHECK_THROWS_AS(simulate({.faults = {{.kind = FaultKind::slow_link, .rank = 0, .peer = 7}}}), Error);
}

TEST_CASE("generated captures hold each call by its host's clock, and rings tell who died") {
  const test::TempDir directory;
  const Simulation job = simulate({.ranks_per_host = 2,
                                   .steps = 4,
                                   .clock_offset_s = 12,
                                   .rings = true,
                                   .faults = {{.kind = FaultKind::killed, .rank = 5, .step = 2}}});
  write_captures(job, directory.path());

  const std::vector<capture::ProcessFiles> processes = capture::find_processes(directory.path(), directory.path());
  REQUIRE(processes.size() == 8);
  for (const capture::ProcessFiles& process : processes) {
    const std::string bytes = test::read_file(process.segments.at(0));
    capture::SegmentReader reader;
    std::vector<Time> begins;
    for (const capture::Chunk& chunk : reader.scan(bytes)) {
      reader.read(chunk, [&](CommId, const Op& op) { begins.push_back(op.begin); });
    }
    const Rank rank = reader.definitions().process.value().rank;
    REQUIRE(begins.size() == job.ranks[rank].calls.size());
    CHECK(begins.back() == host_time(job.plan, rank, job.ranks[rank].calls.back().begin));
    CHECK(capture::parse_ring(test::read_file(process.ring.value())).value().alive == (rank != 5));
  }
}

}  // namespace
}  // namespace hccl_diag::generator
