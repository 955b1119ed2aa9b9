#include <catch2/catch.hpp>

#include "analysis/diff/diff.hpp"
#include "io/error.hpp"
#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives::test {
namespace {

RunProfile run_of(const generator::JobPlan& plan) { return profile_of(generated_job(plan)); }

TEST_CASE("two healthy runs compare equal, whatever their length and clocks") {
  const bool launch_only = GENERATE(false, true);
  const Diff diff = compare(run_of({.launch_only = launch_only}),
                            run_of({.steps = 30, .clock_offset_s = 12, .launch_only = launch_only, .seed = 2}));
  CHECK(diff.verdict == DiffVerdict::equal);
  CHECK(diff.compared > 10);
}

TEST_CASE("a slower transfer comes before the waits that it causes") {
  const RunProfile healthy = run_of({});
  const RunProfile faulty =
      run_of({.seed = 2, .faults = {{.kind = generator::FaultKind::slow_link, .rank = 2, .peer = 3, .factor = 8}}});
  const Diff diff = compare(healthy, faulty);

  CHECK_THAT(diff_text(diff, healthy, faulty), Catch::StartsWith("AllReduce of 16.0 MiB on tp1 regressed"));
  CHECK(diff.regressions.at(0).cause == OpChange::Cause::transfer);
  CHECK(compare(faulty, healthy).improvements.at(0).key.comm == "tp1");
}

TEST_CASE("a transfer has not regressed if a busier host slowed it no more than all else") {
  const Job job =
      generated_job({.faults = {{.kind = generator::FaultKind::slow_link, .rank = 2, .peer = 3, .factor = 3}}});
  const RunProfile baseline = profile_of(on_crowded_hosts(generated_job({}), 0.2));
  CHECK_FALSE(compare(baseline, profile_of(on_crowded_hosts(job, 0.2))).regressions.empty());
  CHECK(compare(baseline, profile_of(on_crowded_hosts(job, 0.8))).regressions.empty());
}

TEST_CASE("a new straggler is named with the op that waits for it") {
  generator::JobPlan plan{.data = 1, .pipeline = 1, .launch_only = GENERATE(false, true)};
  const RunProfile healthy = run_of(plan);
  plan.faults = {{.kind = generator::FaultKind::stutter, .rank = 1, .factor = 12}};
  const Diff diff = compare(healthy, run_of(plan));

  CHECK(diff.regressions.at(0).key.comm == "tp0");
  CHECK((plan.launch_only ? diff.new_suspects : diff.new_culprits) == std::vector<Rank>{1});
  CHECK((plan.launch_only ? diff.new_culprits : diff.new_suspects).empty());
}

TEST_CASE("steps that got longer on all ranks alike are a regression, put down to own work") {
  generator::JobPlan plan{.pipeline = 1, .seed = 2};
  for (Rank rank = 0; rank < plan.ranks(); ++rank) plan.faults.push_back({.rank = rank, .factor = 1.5});
  const RunProfile healthy = run_of({.pipeline = 1});
  const RunProfile longer = run_of(plan);
  const Diff diff = compare(healthy, longer);
  CHECK(diff.verdict == DiffVerdict::regressed);
  CHECK(diff.step_change.value().added == Approx(true_cost(plan) / plan.steps).epsilon(0.05));
  CHECK(diff.step_change->own > 0.9 * diff.step_change->added);
  CHECK(compare(longer, healthy).verdict == DiffVerdict::improved);
}

TEST_CASE("communicators that were renamed are matched by their members") {
  Job renamed = generated_job({});
  for (Communicator& comm : renamed.communicators) comm.name += "@port2";
  const Diff diff = compare(run_of({}), profile_of(renamed));
  CHECK(diff.verdict == DiffVerdict::equal);
  CHECK(diff.only_after == 0);
}

TEST_CASE("runs with nothing in common are not called equal") {
  CHECK(compare(run_of({}), profile_of(ModelScript(2).build())).verdict == DiffVerdict::unknown);
  CHECK_THROWS_AS(compare(run_of({}), run_of({.launch_only = true})), Error);
}

}  // namespace
}  // namespace hccl_diag::collectives::test
