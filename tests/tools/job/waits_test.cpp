#include "job/timing/waits.hpp"

#include <catch2/catch.hpp>

#include "tests/tools/support/jobs.hpp"

namespace hccl_diag::collectives::test {
namespace {

struct SplitJob {
  explicit SplitJob(Job built) : job(std::move(built)), splits(job, align_clocks(job)) {}

  const MembershipSplits& of(std::size_t place) const {
    return splits.of(job.ranks[place], job.ranks[place].memberships[0]);
  }

  Job job;
  Splits splits;
};

std::pair<float, float> in_microseconds(const CallSplit& split) { return {split.wait / 1000, split.transfer / 1000}; }

TEST_CASE("ranks wait until the last one arrives, and then transfer") {
  ModelScript script(3);
  script.all_reduce(0, 0, 110);
  script.all_reduce(1, 100, 110);
  script.all_reduce(2, 40, 112);
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).collectives[0]) == std::pair(100.F, 10.F));
  CHECK(in_microseconds(split.of(1).collectives[0]) == std::pair(0.F, 10.F));
  CHECK(in_microseconds(split.of(2).collectives[0]) == std::pair(60.F, 12.F));
  CHECK(split.of(2).collectives[0].awaited == 1);
  CHECK(split.of(1).lateness == 100e3);
}

TEST_CASE("a rank that leaves a broadcast early did not wait for those who came later") {
  ModelScript script(3);
  const Shape broadcast{.bytes = 8, .root = 0, .kind = OpKind::broadcast, .blocking = true};
  script.call(0, 50, 52, broadcast);
  script.call(1, 0, 55, broadcast);
  script.call(2, 900, 901, broadcast);
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).collectives[0]) == std::pair(0.F, 2.F));
  CHECK(in_microseconds(split.of(1).collectives[0]) == std::pair(50.F, 5.F));
  CHECK_FALSE(split.of(1).collectives[0].whole);
}

TEST_CASE("a receive that was posted early waits only while its thread does") {
  ModelScript script(2);
  script.wait(0, script.call(0, 0, 510, {.peer = 1, .kind = OpKind::receive}), 300, 510);
  script.call(1, 500, 505, {.peer = 0, .kind = OpKind::send, .blocking = true});
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).point_to_point[0]) == std::pair(200.F, 10.F));
  CHECK(split.of(1).lateness == 200e3);
}

TEST_CASE("a message that is waited for together with a late one does not seem slow") {
  ModelScript script(3);
  script.wait(0, script.call(0, 0, 910, {.bytes = 8, .peer = 1, .kind = OpKind::receive}), 5, 910);
  script.wait(0, script.call(0, 1, 910, {.bytes = 8, .peer = 2, .kind = OpKind::receive}), 5, 910);
  script.call(1, 20, 30, {.peer = 0, .kind = OpKind::send, .blocking = true});
  script.call(2, 900, 910, {.peer = 0, .kind = OpKind::send, .blocking = true});
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).point_to_point[0]) == std::pair(895.F, 10.F));
  CHECK_FALSE(split.of(0).point_to_point[0].whole);
  CHECK(split.of(0).point_to_point[1].whole);
}

TEST_CASE("a send waits until a receiver that had posted its receive makes another call") {
  ModelScript script(3);
  const OpId receive = script.call(1, 0, 531, {.peer = 0, .kind = OpKind::receive});
  script.call(1, 500, 529, {.peer = 2, .kind = OpKind::send, .blocking = true});
  script.wait(1, receive, 530, 531);
  script.call(0, 10, 520, {.peer = 1, .kind = OpKind::send, .blocking = true});
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).point_to_point[0]) == std::pair(490.F, 20.F));
  CHECK(split.of(0).point_to_point[0].awaited == 1);
}

TEST_CASE("messages that overtake each other are matched by tag") {
  ModelScript script(2);
  script.call(0, 100, 101, {.peer = 1, .tag = 1, .kind = OpKind::send, .blocking = true});
  script.call(0, 200, 201, {.peer = 1, .tag = 2, .kind = OpKind::send, .blocking = true});
  script.call(1, 0, 205, {.peer = 0, .tag = 2, .kind = OpKind::receive, .blocking = true});
  script.call(1, 206, 207, {.peer = 0, .tag = 1, .kind = OpKind::receive, .blocking = true});
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(1).point_to_point[0]) == std::pair(200.F, 5.F));
  CHECK(in_microseconds(split.of(0).point_to_point[0]) == std::pair(0.F, 1.F));
  CHECK_FALSE(split.of(1).point_to_point[1].whole);
}

TEST_CASE("a receive that is posted in advance or cancelled does not shift the others") {
  const bool cancelled = GENERATE(false, true);
  ModelScript script(2);
  script.call(1, 0, 900, {.peer = 0, .tag = cancelled ? 1 : 9, .kind = OpKind::receive});
  if (cancelled) script.rank(1).memberships[0].point_to_point[0].state = CallState::cancelled;
  for (const double round : {100, 300, 500}) {
    script.call(0, round + 50, round + 51, {.peer = 1, .tag = 1, .kind = OpKind::send, .blocking = true});
    script.call(1, round, round + 55, {.peer = 0, .tag = 1, .kind = OpKind::receive, .blocking = true});
  }
  const SplitJob split(script.build());

  for (const std::size_t receive : {1, 2, 3}) {
    CHECK(in_microseconds(split.of(1).point_to_point[receive]) == std::pair(50.F, 5.F));
  }
}

TEST_CASE("messages are matched by number where the first are missing at one end") {
  ModelScript script(2);
  for (const double round : {100, 300, 500}) {
    script.call(0, round + 50, round + 51, {.peer = 1, .tag = 1, .kind = OpKind::send, .blocking = true});
    script.call(1, round, round + 55, {.peer = 0, .tag = 1, .kind = OpKind::receive, .blocking = true});
  }
  std::vector<Call>& receives = script.rank(1).memberships[0].point_to_point;
  receives.erase(receives.begin());
  const SplitJob split(script.build());

  for (const CallSplit& receive : split.of(1).point_to_point) CHECK(in_microseconds(receive) == std::pair(50.F, 5.F));
}

TEST_CASE("a device's wait counts although it states no transit") {
  ModelScript script(2);
  const OpId op = script.all_reduce(0, 0, 100);
  script.rank(0).memberships[0].device_times = {{.op = op, .wait = 90'000}};
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).collectives[0]) == std::pair(90.F, 10.F));
  CHECK_FALSE(split.of(0).collectives[0].whole);
}

TEST_CASE("with ranks missing, the device's own account splits a call") {
  ModelScript script(2);
  const OpId op = script.all_reduce(0, 0, 100);
  script.rank(0).memberships[0].device_times = {{.op = op, .wait = 60'000, .transit = 30'000}};
  const SplitJob split(script.build());

  CHECK(in_microseconds(split.of(0).collectives[0]) == std::pair(70.F, 30.F));
}

}  // namespace
}  // namespace hccl_diag::collectives::test
