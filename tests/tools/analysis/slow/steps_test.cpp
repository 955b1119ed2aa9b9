#include <catch2/catch.hpp>

#include "analysis/slow/slow_output.hpp"
#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives::test {
namespace {

std::vector<std::size_t> repetitions_in(std::string_view letters) {
  return find_repetitions(std::vector<std::uint32_t>(letters.begin(), letters.end()));
}

/// Steps of 10 ms with a little jitter, of which `is_slow` picks some to take 15 ms.
template <class IsSlow>
Steps steps_where(std::size_t count, IsSlow is_slow) {
  Steps steps;
  for (Time time = second; steps.times.size() < count; time = steps.times.back().period.end) {
    const std::size_t step = steps.times.size();
    steps.times.push_back({step, {time, time + (is_slow(step) ? 15 : 10) * millisecond + step * 7919 % 300 * 1000}});
  }
  return steps;
}

TEST_CASE("steps are inferred from the repeating part of a sequence") {
  CHECK(repetitions_in("xyaaabaaabaaabaaab") == std::vector<std::size_t>{2, 6, 10, 14});
  CHECK(repetitions_in("abbaabbaabbaabbaabba").size() == 5);
  CHECK(repetitions_in("aaaaaa").size() == 6);
  CHECK(repetitions_in("abcdefgh").empty());
  CHECK(repetitions_in("abacabbcaacbcab").empty());
}

TEST_CASE("an evaluation now and then does not hide the steps") {
  CHECK(repetitions_in("aabaabaabaabaabaabaabaabEaabaabaabaabaabaabaabaabaabaabaabaab").size() == 20);
}

TEST_CASE("a slowdown has its first step, and its last if it ended") {
  const Slowdown lasting = find_slowdown(steps_where(100, [](std::size_t step) { return step >= 90; })).value();
  CHECK(lasting.first == 90);
  CHECK(lasting.lasts);

  const Slowdown past =
      find_slowdown(steps_where(100, [](std::size_t step) { return step >= 20 && step < 40; })).value();
  CHECK(std::tuple(past.first, past.last, past.lasts) == std::tuple(20U, 39U, false));
}

TEST_CASE("a warm-up, checkpoints and a job that was always uneven are no slowdown") {
  CHECK_FALSE(find_slowdown(steps_where(100, [](std::size_t step) { return step < 5; })));
  CHECK_FALSE(find_slowdown(steps_where(100, [](std::size_t step) { return step == 50 || step == 51; })));
  CHECK_FALSE(find_slowdown(steps_where(100, [](std::size_t step) { return step % 10 == 9; })));
}

TEST_CASE("the cause of a slowdown is the rank that changed, not one that was always slow") {
  generator::JobPlan plan{
      .data = 4, .steps = 40, .launch_only = GENERATE(false, true), .step_marks = GENERATE(true, false)};
  plan.faults = {{.rank = 1, .factor = 1.4}, {.rank = 11, .factor = 2.5, .step = 25}};
  const SlowAnalysis slow = analyse_slowness(generated_job(plan));

  CHECK(slow.steps.inferred == !plan.step_marks);
  CHECK(slow.steps.times.size() == 39);
  CHECK(slow.steps.times[slow.slowdown.value().first].number == 25);
  CHECK((plan.launch_only ? slow.suspects.size() : slow.culprits.size()) == 2);
  CHECK(slow.slowdown_culprits == std::vector<Rank>(plan.launch_only ? 0 : 1, 11));
}

TEST_CASE("when all ranks slow down together, the verdict is a slowdown without a culprit") {
  generator::JobPlan plan;
  for (Rank rank = 0; rank < plan.ranks(); ++rank) plan.faults.push_back({.rank = rank, .step = 10});
  CHECK(analyse_slowness(generated_job(plan)).verdict == SlowVerdict::slowdown);
}

}  // namespace
}  // namespace hccl_diag::collectives::test
