#include "actors/runtime/wait_limits.hpp"

#include <catch2/catch.hpp>

using namespace hccl_diag::runtime;
using namespace std::chrono_literals;

namespace {

constexpr TimePoint some_time(1000s + 37ms);

}  // namespace

TEST_CASE("a caller who always waits when allowed waits at most 100 ms in any second") {
  WaitBudget budget;
  std::vector<int> waited_in_millisecond;
  for (TimePoint now = some_time; now < some_time + 5s; now += 1ms) {
    waited_in_millisecond.push_back(budget.remaining(now) >= 1ms ? 1 : 0);
    if (waited_in_millisecond.back() == 1) budget.note_wait(now, now + 1ms);
  }
  int most = 0;
  for (auto second = waited_in_millisecond.begin(); second + 1000 <= waited_in_millisecond.end(); ++second) {
    most = std::max(most, static_cast<int>(std::count(second, second + 1000, 1)));
  }
  CHECK((most > 90 && most <= 100));
  CHECK(std::count(waited_in_millisecond.begin(), waited_in_millisecond.end(), 1) > 400);
}

TEST_CASE("threads that wait at the same time are charged once") {
  WaitBudget one;
  WaitBudget many;
  one.note_wait(some_time, some_time + 10ms);
  for (int thread = 0; thread < 16; ++thread) many.note_wait(some_time, some_time + 10ms);
  CHECK(many.remaining(some_time + 10ms) == one.remaining(some_time + 10ms));
}

TEST_CASE("two seconds of waiting without progress is a stall, which progress ends") {
  StallWatch watch;
  TimePoint now = some_time;
  const auto wait = [&](std::uint64_t progress, Duration total) {
    for (const TimePoint end = now + total; now < end; now += longest_slice)
      watch.note_wait(progress, now, now + longest_slice);
  };
  wait(5, 1900ms);
  wait(6, 1900ms);
  CHECK_FALSE(watch.has_stalled(6));
  wait(6, 200ms);
  CHECK(watch.has_stalled(6));
  CHECK_FALSE(watch.has_stalled(7));
}

TEST_CASE("a process that was suspended in a wait has not stalled") {
  StallWatch watch;
  watch.note_wait(0, some_time, some_time + 1h);
  CHECK_FALSE(watch.has_stalled(0));
}
