#include "job/timing/clocks.hpp"

#include <catch2/catch.hpp>

#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives::test {
namespace {

/// The worst error of any rank's first and last call, against the same job with true clocks.
double worst_clock_error(generator::JobPlan plan, const Job& job, const Clocks& clocks) {
  plan.clock_offset_s = plan.clock_drift_ppm = 0;
  const Job truth = generated_job(plan);
  const std::vector<Call>& reference = job.ranks[0].memberships.back().collectives;
  const std::vector<Call>& true_reference = truth.ranks[0].memberships.back().collectives;
  double worst = 0;
  for (std::size_t place = 0; place < job.ranks.size(); ++place) {
    for (const std::size_t call : {std::size_t{0}, reference.size() - 1}) {
      const Time aligned = clocks.to_job(place, job.ranks[place].memberships.back().collectives[call].begin);
      const Time true_begin = truth.ranks[place].memberships.back().collectives[call].begin;
      const auto error = elapsed(reference[call].begin, aligned) - elapsed(true_reference[call].begin, true_begin);
      worst = std::max(worst, static_cast<double>(std::abs(error)));
    }
  }
  return worst;
}

TEST_CASE("offsets of 12 s and drift of 100 ppm are removed to within the stated bound") {
  generator::JobPlan plan{.ranks_per_host = 2, .steps = 30, .clock_offset_s = 12, .clock_drift_ppm = 100};
  if (GENERATE(false, true)) plan.faults = {{.rank = 2}};
  const Job job = generated_job(plan);
  const Clocks clocks = align_clocks(job);

  CHECK(clocks.clocks.size() == 4);
  CHECK(clocks.largest_offset() > 1e9);
  CHECK(worst_clock_error(plan, job, clocks) < std::min(20e3, clocks.error_bound().value()));
  if (plan.faults.empty()) CHECK(clocks.error_bound().value() < 20e6);
}

TEST_CASE("messages that may be wrongly paired do not split the clock of a host") {
  ModelScript script(2);
  script.call(1, 0, 1e6, {.peer = 0, .tag = 9, .kind = OpKind::receive});
  for (const double round : {20e3, 40e3, 60e3, 80e3}) {
    script.call(0, round, round + 1, {.peer = 1, .tag = 1, .kind = OpKind::send, .blocking = true});
    script.call(1, round - 50, round + 5, {.peer = 0, .tag = 1, .kind = OpKind::receive, .blocking = true});
  }
  std::vector<Call>& receives = script.rank(1).memberships[0].point_to_point;
  receives.erase(receives.begin());
  CHECK(align_clocks(script.build()).clocks.size() == 1);
}

TEST_CASE("launch times give an estimate of the offsets but no bound") {
  const generator::JobPlan plan{.ranks_per_host = 4, .clock_offset_s = 12, .launch_only = true};
  const Job job = generated_job(plan);
  const Clocks clocks = align_clocks(job);

  CHECK_FALSE(clocks.error_bound());
  CHECK(worst_clock_error(plan, job, clocks) < 2e6);
  CHECK_THAT(clocks.describe(), Catch::Contains("no error bound"));
}

TEST_CASE("ranks of one host share a clock unless their ops contradict it") {
  const double offset = GENERATE(0.0, 12e6);
  ModelScript script(2);
  for (double time = 0; time < 1e5; time += 1000) {
    script.all_reduce(0, time, time + 520);
    script.all_reduce(1, offset + time + 500, offset + time + 520);
  }
  const Clocks clocks = align_clocks(script.build());

  CHECK(clocks.clocks.size() == (offset == 0 ? 1 : 2));
  CHECK(clocks.largest_offset() == Approx(offset * 1000).margin(1000));
}

TEST_CASE("messages alone align two hosts") {
  ModelScript script(2);
  script.rank(1).host = "other";
  for (double time = 0; time < 1e5; time += 1000) {
    script.call(0, time, time + 1, {.peer = 1, .kind = OpKind::send});
    script.call(1, 5e6 + time - 100, 5e6 + time + 10, {.peer = 0, .kind = OpKind::receive});
    script.call(1, 5e6 + time + 20, 5e6 + time + 21, {.peer = 0, .kind = OpKind::send});
    script.call(0, time + 2, time + 30, {.peer = 1, .kind = OpKind::receive});
  }
  const Clocks clocks = align_clocks(script.build());

  CHECK(clocks.error_bound().value() < 30e3);
  CHECK(clocks.largest_offset() == Approx(5e9).margin(clocks.error_bound().value()));
}

TEST_CASE("a rank that shares no op and no host is said to be unaligned") {
  ModelScript script(3);
  script.rank(2).host = "other";
  script.all_reduce(0, 0, 10);
  script.all_reduce(1, 5, 10);
  const Clocks clocks = align_clocks(script.build());

  CHECK(clocks.unaligned == std::vector<Rank>{2});
  CHECK_FALSE(clocks.error_bound());
}

TEST_CASE("a drift that changes is followed line by line") {
  const auto offset_at = [](double time) { return 100e-6 * std::abs(time - 400e9); };
  std::vector<OffsetReading> readings;
  for (double time = 0; time <= 1000e9; time += 2e9) {
    readings.push_back({time, offset_at(time) - 50e3, offset_at(time) + 50e3, offset_at(time)});
  }
  const OffsetFit fit = fit_offset(readings, 0, 1000e9);
  const HostClock clock{.lines = fit.lines};

  for (Time time = second; time < 1000 * second; time += 7 * second) {
    CHECK(std::abs(elapsed(time, clock.to_job(time)) - offset_at(static_cast<double>(time))) <= fit.error.value());
  }
  CHECK(fit.error < 1e6);
}

}  // namespace
}  // namespace hccl_diag::collectives::test
