#include <catch2/catch.hpp>

#include "tests/tools/analysis/hang/hung_job.hpp"

namespace hccl_diag::test {
namespace {

using Catch::Contains;

TEST_CASE("a rank that lives on without entering is named, with its host and last op") {
  HungJob job(4, {.ranks_per_host = 2});
  job.enter({0, 1, 3});
  job.pass(minute);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::hang);
  CHECK(finding.blamed == Culprits{{2, Condition::never_entered}});
  CHECK(finding.victims == Ranks{0, 1, 3});
  CHECK(finding.culprits.at(0).last_call->number == 12);
  CHECK_THAT(finding.text, Contains("rank 2 on node1 is alive but never entered AllReduce #13 in world"));
}

TEST_CASE("rings and exit marks tell exited from died and frozen, and without them it says that it cannot") {
  const Condition condition =
      GENERATE(Condition::exited, Condition::died, Condition::frozen, Condition::died_or_frozen);
  HungJob job(4, {.ranks_per_host = 1, .clock_offset_per_host = 12 * second});
  job[2].commit();
  job.enter({0, 1, 3});
  job.pass(10 * second, {2});
  if (condition == Condition::exited) job[2].exit(3);
  if (condition == Condition::died || condition == Condition::frozen) {
    job.leave_rings({0, 1, 3}, true);
    job[2].leave_ring(condition == Condition::frozen, 10 * second);
  }
  CHECK(job.diagnose().blamed == Culprits{{2, condition}});
}

TEST_CASE("a rank that dies inside an op that all have entered is named") {
  HungJob job(4);
  job.enter({0, 1, 2, 3});
  job[1].commit();
  job.pass(minute, {1});
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::died_or_frozen}});
}

TEST_CASE("survivors that the launcher kills are no culprits, even one that was still computing") {
  HungJob job(4);
  job.enter({0, 1});
  job.pass(second, {2});
  job.leave_rings({0, 1, 2, 3}, false);
  const Finding finding = job.diagnose();
  CHECK(finding.blamed == Culprits{{2, Condition::died}});
  CHECK(finding.first_to_stop == Ranks{2});
}

TEST_CASE("a survivor that exits in order when it is told to stop is no culprit") {
  HungJob job(3);
  job.enter({0});
  job.pass(second, {2});
  job[1].exit(0);
  job.leave_rings({0, 2}, false);
  CHECK(job.diagnose().blamed == Culprits{{2, Condition::died}});
}

TEST_CASE("a rank that dies long after its last call is said to have died") {
  HungJob job(2);
  job.enter({0});
  job.pass(10 * second);
  job.pass(10 * second, {1});
  job.leave_rings({0}, true);
  job.leave_rings({1}, false);
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::died}});
}

TEST_CASE("ranks that are killed with their host's first are no culprits while other hosts wait on") {
  HungJob job(6, {.ranks_per_host = 3});
  job.enter({3, 4, 5});
  job.pass(second, {1});
  job.pass(minute, {0, 1, 2});
  job.leave_rings({0, 1, 2}, false);
  job.leave_rings({3, 4, 5}, true);
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::died}});
}

TEST_CASE("a rank that times out first is a victim of the one that it waited for") {
  HungJob job(3);
  const OpId op = job[0].begin(job.world, all_reduce());
  job.enter({1});
  job.pass(minute);
  job[0].end(job.world, op, {.outcome = Outcome::failed});
  job[0].exit(1);
  job.pass(second, {0});
  job.leave_rings({1, 2}, false);
  CHECK(job.diagnose().blamed == Culprits{{2, Condition::never_entered}});
}

TEST_CASE("a frozen rank that is killed with the rest is not said to have died") {
  HungJob job(3);
  job.enter({0, 2});
  job.pass(minute, {1});
  job.leave_rings({0, 1, 2}, false);
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::died_or_frozen}});
}

TEST_CASE("a freeze that has passed is seen by looking at its time") {
  HungJob job(3);
  job.enter({0, 1, 2});
  job[1].commit();
  job.pass(minute, {1});
  const Time during = job[0].now() - 10 * second;
  job[1].freeze(minute).commit();
  const collectives::Job then =
      job.load({.until = collectives::Moment::at(during), .depth = collectives::Depth::newest});
  CHECK(diagnose(then).blamed == Culprits{{1, Condition::died_or_frozen}});
}

TEST_CASE("a job that is killed as a whole accuses nobody") {
  HungJob job(3);
  job.enter({0, 2});
  job.pass(millisecond);
  job.leave_rings({0, 1, 2}, false);
  const Finding finding = job.diagnose();
  CHECK(finding.verdict == Verdict::unknown);
  CHECK(finding.situation == Situation::cut_off);
  CHECK(finding.blamed.empty());
  CHECK(finding.suspects == Ranks{1});
}

TEST_CASE("segments that stopped a while ago, without rings or marks of exit, are not a healthy job") {
  HungJob job(3);
  job.pass(millisecond);
  const collectives::hang::Options a_day_later{.now = script_epoch + 24 * 60 * minute};
  CHECK(job.diagnose({.now = script_epoch + 5 * second}).verdict == Verdict::healthy);
  CHECK(job.diagnose(a_day_later).verdict == Verdict::unknown);

  SECTION("a snapshot shows that it ran") { job.leave_rings({0, 1, 2}, true); }
  SECTION("it ended in order") { job.exit(); }
  CHECK(job.diagnose(a_day_later).verdict == Verdict::healthy);
}

TEST_CASE("a restart shows that the attempt before it is over, even without rings") {
  HungJob job(3);
  job.enter({0, 1});
  job[2].commit();
  job.pass(second, {2});
  CHECK(job.diagnose().verdict == Verdict::unknown);

  ScriptedJob(3, {.directory = job.directory(), .start = script_epoch + minute}).exit();
  CHECK(diagnose(job.load({.attempt = 1, .depth = collectives::Depth::newest})).blamed ==
        Culprits{{2, Condition::died_or_frozen}});
}

TEST_CASE("a job that ended, runs, or pauses as it always does is healthy") {
  HungJob job(3);
  SECTION("ended") { job.exit(); }
  SECTION("copied while it runs") {
    job.enter({0});
    job.pass(millisecond);
  }
  SECTION("a pause that it has had before") {
    job[1].pass(20 * second);
    job.all_call(job.world, all_reduce());
    job.enter({0, 2});
    job.pass(19 * second);
    CHECK(job.diagnose({.stall = 10 * second}).blamed == Culprits{{1, Condition::never_entered}});
  }
  SECTION("one rank waits while the others are busy with each other") {
    job.enter({0});
    const std::string pair = job.add_comm("pair", {1, 2});
    for (int round = 0; round < 100; ++round) job.all_call(pair, all_reduce(), 100 * millisecond);
    job.pass(0);
    job.leave_rings({0, 1, 2}, true);
  }
  CHECK(job.diagnose().verdict == Verdict::healthy);
}

TEST_CASE("ranks that are all silent, with receives posted in advance, are neither hung nor known to be healthy") {
  HungJob job(3);
  for (Rank rank = 0; rank < 3; ++rank) job.enter({rank}, non_blocking(receive_from((rank + 1) % 3)));
  job.pass(minute);
  CHECK(job.diagnose().verdict == Verdict::unknown);
  CHECK(job.diagnose().situation == Situation::idle);
}

TEST_CASE("a job that a time limit kills in a short wait is no hang") {
  HungJob job(3);
  const bool all_entered = GENERATE(false, true);
  job.enter(all_entered ? Ranks{0, 1, 2} : Ranks{0, 2});
  job.pass(second);
  job.leave_rings({0, 1, 2}, false);
  CHECK(job.diagnose().verdict == Verdict::unknown);
  CHECK(job.diagnose().suspects == (all_entered ? Ranks() : Ranks{1}));
  CHECK(job.diagnose({.stall = second / 2}).verdict == Verdict::hang);
}

TEST_CASE("a rank that ends is named, and not those whose calls fail at once and that may exit before it") {
  HungJob job(4);
  const bool is_killed = GENERATE(false, true);
  job.pass(millisecond);
  if (is_killed) job[2].leave_ring(false);
  for (const Rank rank : {0, 1, 3}) {
    const OpId op = job[rank].begin(job.world, all_reduce());
    job[rank].pass(millisecond).end(job.world, op, {.outcome = Outcome::failed});
    job[rank].pass(10 * millisecond).exit(1);
  }
  if (!is_killed) job[2].pass(200 * millisecond).exit(1);
  CHECK(job.diagnose().blamed == Culprits{{2, is_killed ? Condition::died : Condition::exited}});
}

TEST_CASE("a rank with which the others worked on after its files end has not died") {
  HungJob job(3);
  job[1].commit();
  const std::filesystem::path segment = job.segments_of(1).back();
  const std::string early = read_file(segment);
  for (int round = 0; round < 100; ++round) job.all_call(job.world, all_reduce(), 100 * millisecond);
  job.enter({0, 1, 2});
  job.pass(minute);
  write_file(segment, early);
  CHECK(job.diagnose().blamed.empty());
  CHECK(job.diagnose().suspects == Ranks{1});
}

TEST_CASE("missing files are never health, and are blamed only for want of a better cause") {
  HungJob job(4);
  const auto lose_rank_3 = [&] { std::filesystem::remove(job.segments_of(3).at(0)); };
  SECTION("the others ended") {
    job.exit();
    lose_rank_3();
    CHECK(job.diagnose().verdict == Verdict::unknown);
  }
  SECTION("the others all wait") {
    job.enter({0, 1, 2});
    job.pass(minute);
    lose_rank_3();
    CHECK(job.diagnose().blamed == Culprits{{3, Condition::no_data}});
  }
  SECTION("a rank with data never entered") {
    job.enter({0});
    job.enter({2}, receive_from(3));
    job.pass(minute);
    lose_rank_3();
    CHECK(job.diagnose().blamed == Culprits{{1, Condition::never_entered}});
  }
  CHECK_THAT(job.diagnose().text, Contains("no data from rank 3"));
}

TEST_CASE("a pause in capturing is not called a hang, but the ring sees through it") {
  HungJob job(3);
  const OpId open = job[0].begin(job.world, all_reduce());
  for (ScriptedRank& rank : job) rank.pass(millisecond).set_level(CaptureLevel::off);
  job[0].end(job.world, open);
  job[1].call(job.world, all_reduce(), 0);
  job[2].call(job.world, all_reduce(), 0);
  job.enter({0, 2});
  job.pass(minute);
  CHECK(job.diagnose().verdict == Verdict::unknown);
  CHECK_THAT(job.diagnose().text, Contains("switched off"));

  job.leave_rings({0, 1, 2}, true);
  CHECK(job.diagnose().blamed == Culprits{{1, Condition::never_entered}});
}

TEST_CASE("a rank whose capture alone is off is not accused of silence") {
  HungJob job(2);
  job[1].set_level(CaptureLevel::off);
  job.enter({0});
  job.pass(minute);
  CHECK(job.diagnose().verdict == Verdict::unknown);
}

}  // namespace
}  // namespace hccl_diag::test
