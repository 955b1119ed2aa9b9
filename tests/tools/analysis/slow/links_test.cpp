#include <catch2/catch.hpp>

#include "analysis/slow/slow_output.hpp"
#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives::test {
namespace {

generator::JobPlan plan_with_slow_link(Rank from, Rank to, std::uint32_t step = 0) {
  return {.tensor = 4,
          .ranks_per_host = 4,
          .clock_offset_s = 12,
          .faults = {{.kind = generator::FaultKind::slow_link, .rank = from, .peer = to, .factor = 6, .step = step}}};
}

TEST_CASE("a slow link between stages is named, and no rank is blamed") {
  const Job job = generated_job(plan_with_slow_link(2, 10, GENERATE(0, 12)));
  const SlowAnalysis slow = analyse_slowness(job);

  CHECK(slow.verdict == SlowVerdict::slow_link);
  CHECK(slow.culprits.empty());
  REQUIRE(slow.links.slow.size() == 1);
  CHECK(describe_route(slow.links.slow[0]) == "rank 2 -> rank 10");
  CHECK(slow.links.slow[0].usual_bandwidth / slow.links.slow[0].bandwidth == Approx(6).epsilon(0.1));
}

TEST_CASE("a link is not blamed for less time than its ranks' wait for a CPU explains") {
  const Job job = generated_job(plan_with_slow_link(2, 10));
  CHECK(analyse_slowness(on_crowded_hosts(job, 0.05)).links.slow.size() == 1);
  CHECK(analyse_slowness(on_crowded_hosts(job, 0.9)).links.slow.empty());
}

TEST_CASE("without times per link, a slow link in a ring is narrowed down to its communicator") {
  const Job job = generated_job(plan_with_slow_link(5, 6));
  const SlowAnalysis slow = analyse_slowness(job);

  REQUIRE(slow.links.slow.size() == 1);
  CHECK(describe_route(slow.links.slow[0]) == "tp1 (ranks 4-7)");
}

TEST_CASE("the device's transfers are compared within their kind of link") {
  ModelScript script(6);
  for (Rank rank = 0; rank < 6; ++rank) {
    const OpId op = script.all_reduce(rank, 0, 20'000);
    script.rank(rank).memberships[0].collectives[0].taken_at = TakenAt::card;
    const std::uint64_t duration = rank < 2 ? 8'000'000 : rank == 3 ? 5'000'000 : 2'000'000;
    script.rank(rank).memberships[0].transfers = {
        {op, 40'000'000, duration, (rank + 1) % 6, rank < 2 ? Link::roce : Link::hccs}};
  }
  Job job = script.build();
  job.timing = Timing::device;
  const Links links = analyse_slowness(job).links;

  CHECK(links.traffic.size() == 6);
  REQUIRE(links.slow.size() == 1);
  CHECK(describe_route(links.slow[0]) == "rank 3 -> rank 4 (HCCS)");
  CHECK(links.slow[0].cost == Approx(3e6));
}

TEST_CASE("bandwidth counts transfer time only, and bus bandwidth what crosses a link") {
  ModelScript script(4);
  for (Rank rank = 0; rank < 4; ++rank) {
    script.call(rank, rank == 3 ? 9000 : 0, 10'000, {.bytes = 4'000'000, .kind = OpKind::all_reduce});
    script.call(rank, 20'000, 21'000, {.bytes = 1'000'000, .kind = OpKind::all_gather});
  }
  const std::map<OpKey, OpCost> costs = by_kind_and_size(analyse_slowness(script.build()).ops);

  CHECK(costs.at({OpKind::all_reduce, 4 << 20}).algorithm_bandwidth() == Approx(4e9));
  CHECK(costs.at({OpKind::all_reduce, 4 << 20}).bus_bandwidth() == Approx(6e9));
  CHECK(costs.at({OpKind::all_gather, 1 << 20}).algorithm_bandwidth() == Approx(4e9));
  CHECK(costs.at({OpKind::all_gather, 1 << 20}).bus_bandwidth() == Approx(3e9));
}

}  // namespace
}  // namespace hccl_diag::collectives::test
