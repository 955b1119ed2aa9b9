#include "counters/settings.hpp"

#include <linux/perf_event.h>

#include <catch2/catch.hpp>

#include "tests/support/fake_environment.hpp"

namespace hccl_diag::counters {
namespace {

std::string respelt(std::string_view list) {
  std::string text;
  for (const PerfGroupSpec& group : parse_groups(list)) {
    for (const PerfEvent& event : group.events) text += event.label() + ' ';
    text += group.pinned ? "pinned;" : ";";
  }
  return text;
}

TEST_CASE("groups are read in perf's spelling") {
  CHECK(respelt("cycles,instructions") == "cycles ;instructions ;");
  CHECK(respelt("{cycles,instructions}:D, faults:u") == "cycles instructions pinned;faults:u ;");
  CHECK(respelt("{cycles:D,branches}:k,cs:ukD") == "cycles:k branches:k pinned;cs pinned;");
}

TEST_CASE("cache and raw events get the kernel's codes") {
  const std::vector<PerfEvent> events = parse_groups("{dTLB-store-misses,r01a2}").at(0).events;
  CHECK((events[0].type == PERF_TYPE_HW_CACHE && events[0].config == 0x10103));
  CHECK((events[1].type == PERF_TYPE_RAW && events[1].config == 0x1a2));
}

TEST_CASE("a misspelt list says what is wrong") {
  const auto [list, complaint] = GENERATE(table<std::string, std::string>({{"", "an event should follow"},
                                                                           {"cs,", "an event should follow"},
                                                                           {"{}", "expected an event"},
                                                                           {"{{cs}}", "expected an event"},
                                                                           {"{cs", "closing brace"},
                                                                           {"cs}", "expected a comma"},
                                                                           {"cs:P", "no modifier"},
                                                                           {"{cs,faults:D}", "whole group"},
                                                                           {"cyles", "no event \"cyles\""},
                                                                           {"r", "no event"},
                                                                           {"cpu/event=0x3c/", "raw code"}}));
  CHECK_THROWS_WITH(parse_groups(list), Catch::Contains(complaint));
}

TEST_CASE("a bad list in the environment costs a warning and the groups, but not the thread's figures") {
  CHECK_FALSE(Settings::from(test::FakeEnvironment({{"HCCL_DIAG_COUNTERS", ""}})).enabled);

  test::FakeEnvironment environment({{"HCCL_DIAG_COUNTERS", "cs,nonsense"}});
  const Settings settings = Settings::from(environment);
  CHECK((settings.enabled && settings.groups.empty()));
  CHECK_THAT(environment.warnings.at(0), Catch::Contains("HCCL_DIAG_COUNTERS") && Catch::Contains("nonsense"));
}

}  // namespace
}  // namespace hccl_diag::counters
