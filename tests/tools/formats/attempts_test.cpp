#include "formats/capture/attempts.hpp"

#include <catch2/catch.hpp>

#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;
using Grouping = std::vector<std::vector<std::size_t>>;

struct Started {
  Rank rank;
  std::string host;
  double from;
  double to;
  std::uint32_t restarts = 0;
  std::string run = "none";
};

Grouping attempts_of(const std::vector<Started>& started) {
  std::vector<RecordedProcess> processes;
  processes.reserve(started.size());
  for (const Started& one : started) {
    processes.push_back({.info = {.host = one.host, .run = one.run, .attempt = one.restarts},
                         .ranks = {one.rank},
                         .period = {static_cast<Time>(one.from * 1e9), static_cast<Time>(one.to * 1e9)}});
  }
  Grouping grouping;
  for (const AttemptMembers& attempt : split_into_attempts(processes)) grouping.push_back(attempt.processes);
  return grouping;
}

TEST_CASE("a rank that comes again begins an attempt, though the run id is the same") {
  CHECK(attempts_of({{0, "a", 0, 9}, {1, "a", 0.1, 9}, {0, "a", 12, 20}, {1, "a", 12.1, 20}}) ==
        Grouping{{0, 1}, {2, 3}});
}

TEST_CASE("a rank that the first attempt lacks stays out of it, though it restarts first") {
  CHECK(attempts_of({{0, "a", 0, 9}, {0, "a", 12.1, 20}, {1, "a", 12, 20}}) == Grouping{{0}, {1, 2}});
}

TEST_CASE("processes far apart in time are different attempts") {
  CHECK(attempts_of({{0, "a", 0, 9}, {1, "b", 4000, 4009}}) == Grouping{{0}, {1}});
}

TEST_CASE("hosts whose clocks differ by more than a restart takes are matched by order") {
  CHECK(attempts_of({{0, "a", 0, 3}, {0, "a", 5, 8}, {1, "b", 12, 15}, {1, "b", 17, 20}}) == Grouping{{0, 2}, {1, 3}});
}

TEST_CASE("a restart on other hosts is an attempt") {
  CHECK(attempts_of({{0, "a", 0, 50}, {1, "b", 1, 50}, {1, "c", 70, 90}, {0, "d", 71, 90}}) ==
        Grouping{{0, 1}, {3, 2}});
}

TEST_CASE("hosts that count restarts differently share an attempt while they run together") {
  CHECK(attempts_of({{0, "a", 0, 50}, {1, "b", 0, 52}, {0, "a", 60, 99, 1}, {1, "b", 61, 99}}) ==
        Grouping{{0, 1}, {2, 3}});
}

TEST_CASE("different runs are never joined") {
  CHECK(attempts_of({{0, "a", 0, 50, 0, "x"}, {1, "b", 1, 50, 0, "y"}}) == Grouping{{0}, {1}});
}

TEST_CASE("the latest attempt is loaded, unless a number or a time says otherwise") {
  ScriptedJob first(2);
  first.all_call(ScriptedJob::world, all_reduce());
  first.exit();
  ScriptedJob again(2, {.directory = first.directory(), .start = script_epoch + 30 * second});
  again.exit();

  CHECK(again.load().attempt == 2);
  CHECK(again.load().attempts.size() == 2);
  CHECK(again.load().ranks.at(0).memberships.at(0).collectives.empty());
  CHECK(again.load({.attempt = 1}).ranks.at(0).memberships.at(0).collectives.size() == 1);
  CHECK(again.load({.until = Moment::at(script_epoch + second)}).attempt == 1);
  CHECK_THROWS_WITH(again.load({.attempt = 3}), Catch::Contains("holds 2 attempts"));
}

}  // namespace
}  // namespace hccl_diag::test
