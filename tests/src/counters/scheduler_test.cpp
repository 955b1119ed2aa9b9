#include "counters/scheduler.hpp"

#include <catch2/catch.hpp>

#include "bench/counters/list_scheduler.hpp"
#include "bench/counters/simulated_source.hpp"
#include "counters/scaling.hpp"
#include "tests/support/property.hpp"

namespace hccl_diag::counters {
namespace {

/// Groups are known by a letter each.
struct Rig {
  Rig(std::size_t domains, std::uint32_t slots) : source(domains, slots) {}

  GroupId add(char letter, GroupNeeds needs) {
    letters += letter;
    source.declare(needs.slots);
    return scheduler.add(needs).value();
  }

  /// What ran in each of the ticks, as in "PA PBC ".
  std::string run(Domain domain, int ticks) {
    std::string seen;
    scheduler.schedule(domain);
    for (; ticks > 0; --ticks, seen += ' ') {
      for (GroupId id = 0; id < letters.size(); ++id) {
        if (scheduler.state(id) == GroupState::active) seen += letters[id];
      }
      ++now;
      scheduler.tick(domain);
    }
    return seen;
  }

  GroupTimes times(char letter) const { return scheduler.times(static_cast<GroupId>(letters.find(letter))); }

  std::uint64_t now = 0;
  std::string letters;
  bench::SimulatedSource source;
  Scheduler scheduler{source, [this] { return now; }};
};

TEST_CASE("flexible groups rotate in the slots that a pinned one leaves") {
  Rig rig(1, 4);
  const GroupId pinned = rig.add('P', {.slots = 1, .pinned = true});
  rig.add('A', {.slots = 2});
  rig.add('B', {.slots = 2});
  rig.add('C', {.slots = 1});

  CHECK(rig.run(0, 6) == "PA PBC PAC PA PBC PAC ");
  CHECK(rig.times('P') == GroupTimes{6, 6});
  CHECK(rig.times('A') == GroupTimes{6, 4});
  CHECK(rig.times('B') == GroupTimes{6, 2});
  CHECK(rig.times('C') == GroupTimes{6, 4});
  CHECK(scaled(200, rig.times('B').enabled, rig.times('B').running) == 600);
  CHECK(rig.source.starts(pinned) == 1);
}

TEST_CASE("pinned groups that are left out stay in error until they are enabled") {
  Rig rig(1, 4);
  const GroupId first = rig.add('P', {.slots = 3, .pinned = true});
  const GroupId second = rig.add('Q', {.slots = 2, .pinned = true});
  const GroupId third = rig.add('R', {.slots = 1, .pinned = true});
  rig.add('A', {.slots = 1});

  CHECK(rig.run(0, 3) == "PA PA PA ");
  CHECK_FALSE(rig.scheduler.wants_tick(0));
  CHECK(rig.scheduler.state(third) == GroupState::error);
  CHECK_THAT(rig.scheduler.problem(second), Catch::Contains("no room"));

  rig.scheduler.disable(first);
  CHECK(rig.run(0, 1) == "A ");
  CHECK(rig.times('Q') == GroupTimes{0, 0});
  rig.scheduler.enable(second);
  CHECK(rig.run(0, 1) == "QA ");
  CHECK(rig.times('P') == GroupTimes{3, 3});
}

TEST_CASE("a group bound to a CPU stays enabled while the thread runs on another") {
  Rig rig(2, 1);
  rig.add('X', {.domain = 0});
  rig.add('Y', {.domain = any_domain});
  rig.add('Z', {.domain = 1});

  CHECK(rig.run(0, 4) == "X Y X Y ");
  rig.scheduler.leave(0);
  CHECK(rig.run(1, 2) == "Z Y ");
  CHECK(rig.times('X') == GroupTimes{6, 2});
  CHECK(rig.times('Y') == GroupTimes{6, 3});
  CHECK(rig.times('Z') == GroupTimes{6, 1});
}

TEST_CASE("a group larger than its source is refused") { CHECK_FALSE(Rig(1, 4).scheduler.add({.slots = 5})); }

TEST_CASE("a group that can never fit does not starve those behind it") {
  Rig rig(1, 3);
  rig.add('P', {.slots = 2, .pinned = true});
  rig.add('A', {.slots = 2});
  rig.add('B', {.slots = 1});
  rig.add('S', {.slots = 0});

  CHECK_THAT(rig.run(0, 4), Catch::StartsWith("PS ") && Catch::Contains("PBS"));
  CHECK_FALSE(scaled(0, rig.times('A').enabled, rig.times('A').running));
}

TEST_CASE("a source's refusal is an error for a pinned group, and a missed turn for a flexible one") {
  Rig rig(1, 2);
  const GroupId pinned = rig.add('P', {.pinned = true});
  const GroupId flexible = rig.add('A', {});
  rig.add('B', {});
  rig.source.refuse(pinned);
  rig.source.refuse(flexible);

  CHECK(rig.run(0, 2) == " B ");
  CHECK(rig.scheduler.state(pinned) == GroupState::error);
  CHECK(rig.scheduler.problem(pinned) == "refused");
  CHECK(rig.times('A') == GroupTimes{2, 0});
}

TEST_CASE("a tick looks at the same groups however many domains there are") {
  const int domains = GENERATE(1, 272, 4096);
  Rig rig(static_cast<std::size_t>(domains), 4);
  for (int group = 0; group < 10 * domains; ++group) rig.add('G', {.domain = group % domains});
  rig.scheduler.schedule(domains / 2);

  const std::uint64_t before = rig.scheduler.groups_visited();
  rig.scheduler.tick(domains / 2);
  CHECK(rig.scheduler.groups_visited() - before == 10);
}

TEST_CASE("scaling does not overflow") {
  CHECK(scaled(std::uint64_t{1} << 60, std::uint64_t{1} << 50, std::uint64_t{1} << 49) == std::uint64_t{1} << 61);
  CHECK(scaled(UINT64_MAX, 2, 1) == UINT64_MAX);
}

TEST_CASE("any history gives the states and times of a scheduler that walks every group") {
  const auto below = [](auto limit) { return *rc::gen::resize(100, rc::gen::inRange<decltype(limit)>(0, limit)); };
  test::check_property([&] {
    constexpr int domains = 3;
    const std::uint32_t slots = 1 + below(5U);
    Rig rig(domains, slots);
    bench::ListScheduler list(domains, slots);
    std::vector<bench::ListScheduler::Group*> groups;

    for (int steps = below(200); steps > 0; --steps) {
      const Domain domain = below(domains);
      const int action = groups.empty() ? 0 : below(12);
      const auto chosen = static_cast<GroupId>(below(groups.size() + 1) % std::max<std::size_t>(groups.size(), 1));
      if (action == 0) {
        const GroupNeeds needs{.slots = below(slots + 1), .domain = below(domains + 1) - 1, .pinned = below(4) == 0};
        rig.add('G', needs);
        groups.push_back(&list.add(needs));
      } else if (action == 1) {
        rig.scheduler.enable(chosen);
        groups[chosen]->state = std::max(groups[chosen]->state, GroupState::inactive);
      } else if (action == 2) {
        rig.scheduler.disable(chosen);
        groups[chosen]->state = std::min(groups[chosen]->state, GroupState::off);
      } else if (action == 3) {
        rig.scheduler.leave(domain);
        list.leave(domain);
      } else if (action < 6) {
        rig.scheduler.schedule(domain);
        list.schedule(domain);
      } else {
        rig.scheduler.tick(domain);
        list.tick(domain);
      }
      const std::uint64_t passed = below(4U);
      rig.now += passed;
      list.pass(passed);
      for (GroupId id = 0; id < groups.size(); ++id) {
        RC_ASSERT(rig.scheduler.state(id) == groups[id]->state);
        RC_ASSERT(rig.scheduler.times(id) == groups[id]->times);
      }
    }
  });
}

}  // namespace
}  // namespace hccl_diag::counters
