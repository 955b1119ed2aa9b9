#include <catch2/catch.hpp>

#include "analysis/slow/slow_output.hpp"
#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives::test {
namespace {

using generator::FaultKind;
using generator::JobPlan;

std::vector<Rank> culprits_of(const SlowAnalysis& slow) {
  std::vector<Rank> ranks;
  for (const Straggler& culprit : slow.culprits) ranks.push_back(culprit.rank);
  std::ranges::sort(ranks);
  return ranks;
}

/// Its culprits or, with launch times, its suspects. It must have none of the other sort.
std::vector<Rank> named_in(const Job& job) {
  const SlowAnalysis slow = analyse_slowness(job);
  CHECK((job.timing == Timing::launch_only ? culprits_of(slow) : slow.suspects).empty());
  return job.timing == Timing::launch_only ? slow.suspects : culprits_of(slow);
}

/// A loop of work and AllReduce, in which `work(rank, round)` gives the microseconds.
template <class Work>
ModelScript all_reduce_loop(std::uint32_t size, int rounds, Work work) {
  ModelScript script(size);
  double time = 0;
  for (int round = 0; round < rounds; ++round) {
    double longest = 0;
    for (Rank rank = 0; rank < size; ++rank) longest = std::max<double>(longest, work(rank, round));
    for (Rank rank = 0; rank < size; ++rank) script.all_reduce(rank, time + work(rank, round), time + longest + 10);
    time += longest + 10;
  }
  return script;
}

TEST_CASE("the rank that costs time is blamed, not the one that is last most often") {
  const Job job = all_reduce_loop(8, 200, [](Rank rank, int round) {
                    return 1000 + (rank == 4 ? 20 : 0) + (rank == 5 && round % 10 == 5 ? 20'000 : 0);
                  }).build();
  const SlowAnalysis slow = analyse_slowness(job);

  REQUIRE(culprits_of(slow) == std::vector<Rank>{5});
  CHECK(slow.culprits[0].cost == Approx(400e6).epsilon(0.01));
  CHECK(put_into_words(slow, job).headline == "Rank 5 on host is slow: it cost the job 400 ms of 605 ms (66.1%).");
}

TEST_CASE("the slow one of two ranks is not counted again as uneven work") {
  const SlowAnalysis slow =
      analyse_slowness(all_reduce_loop(2, 101, [](Rank rank, int) { return rank == 1 ? 2000 : 1000; }).build());
  CHECK(culprits_of(slow) == std::vector<Rank>{1});
  CHECK(slow.imbalances.uneven_work.gain == Approx(0).margin(1e6));
}

TEST_CASE("two equally late ranks are both found, each with the full cost") {
  const std::uint32_t size = GENERATE(3, 4, 8);
  const Job job = all_reduce_loop(size, 101, [](Rank rank, int round) {
                    return 1000 + ((rank == 0 || rank == 2) && round % 10 == 5 ? 5000 : 0);
                  }).build();
  const SlowAnalysis slow = analyse_slowness(job);

  CHECK(culprits_of(slow) == std::vector<Rank>{0, 2});
  for (const Straggler& culprit : slow.culprits) CHECK(culprit.cost == Approx(50e6).epsilon(0.01));
  CHECK(slow.findings.at(0).ranks == std::vector<Rank>{0, 2});
}

TEST_CASE("ranks that take turns at being late are an imbalance, priced at what even work wins") {
  const std::uint32_t size = GENERATE(2, 3, 8);
  const Job job =
      all_reduce_loop(size, 240, [&](Rank rank, int round) { return round % size == rank ? 5000 : 1000; }).build();
  const SlowAnalysis slow = analyse_slowness(job);
  CHECK(slow.verdict == SlowVerdict::imbalance);
  CHECK(slow.culprits.empty());
  REQUIRE(slow.findings.size() == 1);
  CHECK(slow.findings[0].kind == Finding::Kind::uneven_work);
  CHECK(slow.findings[0].gain == Approx(239 * 4e6).epsilon(0.01));
  CHECK(slow.balanced_speedup() == Approx(5010 / (1010 + 4000.0 / size)).epsilon(0.01));
}

TEST_CASE("a job in which most ranks are slow is an imbalance") {
  const std::uint32_t size = GENERATE(4, 8);
  const SlowAnalysis slow =
      analyse_slowness(all_reduce_loop(size, 101, [](Rank rank, int) { return rank == 1 ? 10'000 : 15'000; }).build());
  CHECK(slow.verdict == SlowVerdict::imbalance);
  CHECK(slow.findings.at(0).ranks.size() == size - 1);
  CHECK(slow.findings[0].gain == Approx(500e6).epsilon(0.01));
}

TEST_CASE("a straggler that a slower one hides is no culprit, and the slower one wins only the difference") {
  const SlowAnalysis slow = analyse_slowness(all_reduce_loop(8, 101, [](Rank rank, int) {
                                               return rank == 1 ? 30'000 : rank == 2 ? 15'000 : 10'000;
                                             }).build());
  CHECK(culprits_of(slow) == std::vector<Rank>{1});
  CHECK(slow.cost_of(1) == Approx(1500e6).epsilon(0.01));
  CHECK(slow.masked.at(0).rank == 2);
}

TEST_CASE("stragglers that are late at different moments each have their own finding") {
  const SlowAnalysis slow =
      analyse_slowness(all_reduce_loop(8, 101, [](Rank rank, int round) {
                         return rank < 2 && round % 10 == 3 + 2 * static_cast<int>(rank) ? 6000 : 1000;
                       }).build());
  REQUIRE(slow.findings.size() == 2);
  for (const Finding& finding : slow.findings) CHECK(finding.gain == Approx(50e6).epsilon(0.01));
}

TEST_CASE("a single stall is blamed only if it is a large part of the job") {
  const double stall = GENERATE(30e3, 500e3);
  const Job job =
      all_reduce_loop(4, 1000, [&](Rank rank, int round) { return rank == 1 && round == 70 ? stall : 1000; }).build();
  const SlowAnalysis found = analyse_slowness(job);

  CHECK(found.culprits.size() == (stall > 100e3 ? 1 : 0));
  CHECK(found.stalls.size() == (stall > 100e3 ? 0 : 1));
}

TEST_CASE("one hiccup of a host accuses nobody, however short the job") {
  const auto work = [](Rank rank, int round) { return rank == 1 && round == 70 ? 50'000 : 1000; };
  const SlowAnalysis found = analyse_slowness(all_reduce_loop(4, 100, work).build());
  CHECK(found.culprits.empty());
  CHECK(found.stalls.size() == 1);
}

TEST_CASE("a brief burst of delays counts as one stall") {
  const auto work = [](Rank rank, int round) { return rank == 1 && round / 10 == 7 ? 4000 : 1000; };
  const SlowAnalysis found = analyse_slowness(all_reduce_loop(4, 1000, work).build());
  CHECK(found.culprits.empty());
  CHECK(found.stalls.size() == 1);
}

TEST_CASE("on a host that keeps ranks in their calls too, a small excess is not held against one") {
  const double overrun = GENERATE(0, 9000);
  ModelScript script(4);
  double time = 0;
  std::vector<double> left(4);
  for (Rank round = 0; round < 100; ++round, time += 10'400) {
    for (Rank rank = 0; rank < 4; ++rank) {
      const double begin = left[rank] + (rank == 1 ? 1380 : 1000) + (overrun == 0 ? 9000 : 0);
      left[rank] = time + 10'400 + (rank == round % 4 ? 0 : overrun);
      script.all_reduce(rank, begin, left[rank]);
    }
  }
  const SlowAnalysis slow = analyse_slowness(script.build());
  CHECK(slow.excess_of(1) == Approx(38e6).epsilon(0.1));
  CHECK(slow.culprits.size() == (overrun == 0 ? 1 : 0));
}

TEST_CASE("calls that were lost are not taken for the rank's own time") {
  ModelScript script =
      all_reduce_loop(4, 100, [](Rank rank, int round) { return round % 4 == static_cast<int>(rank) ? 9000 : 100; });
  std::erase_if(script.rank(2).memberships[0].collectives, [](const Call& call) { return call.number % 10 == 5; });
  const SlowAnalysis slow = analyse_slowness(script.build());
  CHECK(slow.culprits.empty());
  CHECK(slow.excess_of(2) <= slow.excess_of(3) + 9e6);
}

TEST_CASE("without all ranks, or with no op, the verdict is unknown") {
  ModelScript script = all_reduce_loop(4, 50, [](Rank, int) { return 1000; });
  Job job = script.build();
  job.ranks.pop_back();
  job.missing_ranks = {3};
  CHECK(analyse_slowness(job).verdict == SlowVerdict::unknown);
  CHECK_THAT(slow_text(analyse_slowness(job), job), Catch::Contains("the cause may lie with rank 3"));
  CHECK(analyse_slowness(ModelScript(3).build()).verdict == SlowVerdict::unknown);
  CHECK(analyse_slowness(all_reduce_loop(1, 50, [](Rank, int) { return 10; }).build()).verdict == SlowVerdict::unknown);
}

TEST_CASE("a rank that is late because it waited in another communicator is a victim") {
  const JobPlan plan{.tensor = 2, .data = 4, .pipeline = 1, .faults = {{.rank = 4}}};
  const Job job = generated_job(plan);
  const SlowAnalysis slow = analyse_slowness(job);

  REQUIRE(culprits_of(slow) == std::vector<Rank>{4});
  CHECK(slow.victims == std::vector<Rank>{5});
  CHECK(slow.culprits[0].cost == Approx(true_cost(plan)).epsilon(0.05));
}

TEST_CASE("ranks that poll for a late one are waiting, but not in the work that they overlap with the op") {
  const double delay = GENERATE(0, 20'000);
  ModelScript script(4);
  double time = 0;
  for (int round = 0; round < 100; ++round) {
    const double late = round % 10 == 5 ? delay : 0;
    for (Rank rank = 0; rank < 4; ++rank) {
      const double begin = time + (rank == 2 ? late : 0);
      const double seen = rank == 2 ? begin + 1000 : time + std::max(1000.0, late + 10);
      script.call(rank, begin, seen, {.bytes = 8, .kind = OpKind::all_reduce});
      script.rank(rank).memberships[0].collectives.back().state = CallState::seen_complete;
      for (int call = 0; call < 2; ++call) {
        script.all_reduce(rank, call == 0 ? seen : time + late + 1010, time + late + 1010 + 10 * call);
      }
    }
    time += late + 1020;
  }
  const Job job = script.build();
  const SlowAnalysis slow = analyse_slowness(job);

  REQUIRE(culprits_of(slow) == std::vector<Rank>(delay == 0 ? 0 : 1, 2));
  CHECK(slow.cost_of(2) == Approx(10 * delay * 1000).epsilon(0.02));
}

TEST_CASE("a rank that waits for a CPU is blamed, unless all ranks wait far longer for one") {
  const double queued_share = GENERATE(0.15, 0.8);
  ModelScript script =
      all_reduce_loop(4, 1000, [](Rank rank, int round) { return rank == 1 && round % 50 == 5 ? 8000 : 1000; });
  for (Rank rank = 0; rank < 4; ++rank) {
    ThreadSample sample{.has_run_queue = true};
    Time before = ModelScript::start;
    for (const Call& call : script.rank(rank).memberships[0].collectives) {
      for (const Time time : {call.begin, call.end}) {
        const Time length = time - std::exchange(before, time);
        const auto cpu = static_cast<Time>((1 - queued_share) * (time == call.begin ? millisecond : length));
        sample.time = time;
        sample.cpu_ns += cpu;
        sample.run_queue_ns += length - cpu;
        script.rank(rank).samples.threads.push_back(sample);
      }
    }
  }
  const Job job = script.build();
  const SlowAnalysis slow = analyse_slowness(job);

  const bool crowded = queued_share > 0.5;
  CHECK(culprits_of(slow) == std::vector<Rank>(crowded ? 0 : 1, 1));
  CHECK(slow.crowded_out == std::vector<Rank>(crowded ? 1 : 0, 1));
  CHECK_THAT(slow_text(slow, job), Catch::Contains(crowded ? "on a crowded host" : "was descheduled"));
}

TEST_CASE("the part of a delay that a pipeline's idle time absorbs costs nothing") {
  JobPlan plan{.tensor = 2, .data = GENERATE(2U, 4U), .pipeline = 8, .steps = 10};
  plan.faults = {{.rank = GENERATE(false, true) ? plan.ranks() - 1 : 0, .factor = 1.8}};
  CAPTURE(plan.data, plan.faults[0].rank);
  CHECK(analyse_slowness(generated_job(plan)).cost_of(plan.faults[0].rank) == Approx(true_cost(plan)).epsilon(0.15));
}

TEST_CASE("a straggler is found in a pipeline that has only messages between its stages") {
  const JobPlan plan{.tensor = 1, .data = 1, .pipeline = 4, .microbatches = 16, .faults = {{.rank = 2}}};
  CHECK(named_in(generated_job(plan)) == std::vector<Rank>{2});
}

TEST_CASE("the only rank of a first stage is a culprit if its steps differ, and else a suspect") {
  JobPlan plan{.tensor = 1, .data = 1, .pipeline = 4, .microbatches = 16, .faults = {{.rank = 0}}};
  const SlowAnalysis steady = analyse_slowness(generated_job(plan));
  CHECK(steady.culprits.empty());
  CHECK(steady.suspects == std::vector<Rank>{0});
  CHECK(steady.findings.at(0).kind == Finding::Kind::stage);
  CHECK(steady.findings[0].gain == Approx(true_cost(plan)).epsilon(0.15));

  plan.faults[0].step = 15;
  CHECK(culprits_of(analyse_slowness(generated_job(plan))) == std::vector<Rank>{0});
}

TEST_CASE("all ranks of a slow host are found") {
  JobPlan plan{.tensor = 2, .data = 4, .pipeline = 2, .launch_only = GENERATE(false, true)};
  plan.ranks_per_host = 2;
  plan.faults = {{.rank = 2}, {.rank = 3}};
  const Job job = generated_job(plan);
  CHECK(named_in(job) == std::vector<Rank>{2, 3});
  if (plan.launch_only) return;
  const Finding finding = analyse_slowness(job).findings.at(0);
  CHECK(finding.kind == Finding::Kind::host);
  CHECK(finding.gain == Approx(true_cost(plan)).epsilon(0.05));
}

TEST_CASE("a heavy last stage is an imbalance and no straggler") {
  const SlowAnalysis slow = analyse_slowness(generated_job({.pipeline = 3, .last_stage_work = 1.5}));
  CHECK(slow.verdict == SlowVerdict::imbalance);
  CHECK(slow.culprits.empty());
  CHECK(slow.findings.at(0).kind == Finding::Kind::stage);
  CHECK(slow.findings[0].ranks == std::vector<Rank>{8, 9, 10, 11});
}

TEST_CASE("a slow rank with slack costs only its time on the critical path") {
  const JobPlan plan{.tensor = 1, .microbatches = 64, .last_stage_work = 3, .faults = {{.rank = 0, .factor = 1.5}}};
  const SlowAnalysis slow = analyse_slowness(generated_job(plan));
  CHECK(true_cost(plan) < 0.01 * slow.span);
  CHECK(slow.culprits.empty());
  CHECK(slow.masked.at(0).cost == Approx(true_cost(plan)).epsilon(0.15));
}

TEST_CASE("seeded faults are blamed on their rank, and healthy jobs on none, whatever the clocks") {
  JobPlan plan{.tensor = GENERATE(1U, 4U), .data = 3, .pipeline = GENERATE(1U, 4U), .ranks_per_host = 4, .steps = 20};
  plan.clock_offset_s = 12;
  plan.clock_drift_ppm = 100;
  plan.launch_only = GENERATE(false, true);
  plan.seed = GENERATE(1, 2, 3);
  CAPTURE(plan.tensor, plan.pipeline, plan.launch_only, plan.seed);
  CHECK(analyse_slowness(generated_job(plan)).verdict ==
        (plan.launch_only ? SlowVerdict::unknown : SlowVerdict::healthy));
  CHECK(named_in(generated_job(plan)).empty());

  for (const FaultKind kind : {FaultKind::straggler, FaultKind::stutter}) {
    plan.faults.clear();
    plan.faults = {seeded_fault(plan, kind)};
    CAPTURE(kind);
    CHECK(named_in(generated_job(plan)) == std::vector{plan.faults[0].rank});
  }
}

TEST_CASE("launch gaps make a suspect of a rank of two or three") {
  JobPlan plan{.tensor = GENERATE(2U, 3U), .data = 1, .pipeline = 1, .ranks_per_host = GENERATE(1U, 8U)};
  plan.launch_only = true;
  plan.clock_offset_s = 12;
  plan.faults = {{.kind = FaultKind::stutter, .rank = GENERATE(0U, 1U), .factor = 10}};
  CAPTURE(plan.tensor, plan.ranks_per_host);
  CHECK(named_in(generated_job(plan)) == std::vector{plan.faults[0].rank});
}

}  // namespace
}  // namespace hccl_diag::collectives::test
