#include "analysis/breakdown/breakdown.hpp"

#include <catch2/catch.hpp>

#include "formats/source/track_builder.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;

/// Every step of 100 ns has `add` for 10 ns from 10 on, and `matmul` from 30 on, for as long as given for its rank.
Job job_of_kernels(const std::vector<Time>& matmul, const Period& window = Period::always()) {
  Job job;
  for (const Time length : matmul) {
    RankRecord rank{.rank = job.world_size++};
    TrackBuilder tracks(1000, window);
    for (Time step = 1; step <= 6; ++step) {
      rank.steps.push_back({step, step * 100});
      tracks.add_work(1, {step * 100 + 10, step * 100 + 20}, "add");
      tracks.add_work(1, {step * 100 + 30, step * 100 + 30 + length}, "matmul");
    }
    tracks.finish(rank);
    job.ranks.push_back(std::move(rank));
  }
  return job;
}

Breakdown breakdown_of(const Job& job) { return break_down(job, Splits(job, align_clocks(job))); }

TEST_CASE("the breakdowns of consecutive windows add up to that of the whole") {
  const Breakdown whole = breakdown_of(job_of_kernels({20, 40}));
  Breakdown merged = breakdown_of(job_of_kernels({20, 40}, {0, 325}));
  merged.merge(breakdown_of(job_of_kernels({20, 40}, {326, end_of_time})));
  for (const Breakdown& breakdown : {whole, merged}) {
    CHECK(breakdown.ranks.at(1).total.compute == 300);
    CHECK(breakdown.ranks.at(1).total.idle == 260);
    CHECK(breakdown.ranks.at(1).steps.at(3).idle == 50);
    CHECK(breakdown.steps.at(3).mean().compute == 40);
    CHECK(breakdown.steps.at(3).mean().length == 100);
    CHECK(breakdown.kernels.at("matmul").count == 12);
  }
}

TEST_CASE("a kernel is slower only if it is slower than on every peer") {
  const Job job = job_of_kernels({20, 21, 50, 20, 60});
  const std::vector<SlowKernel> slower = slower_kernels(job, 2, std::vector<Rank>{0, 1, 2, 3, 99});
  REQUIRE(slower.size() == 1);
  CHECK(slower[0].name == "matmul");
  CHECK(slower[0].extra_time() == 180);
  CHECK(slower_kernels(job, 2, std::vector<Rank>{0, 1, 4}).empty());
  CHECK(slower_kernels(job, 2, {}).empty());
}

}  // namespace
}  // namespace hccl_diag::test
