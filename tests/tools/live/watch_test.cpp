#include <catch2/catch.hpp>
#include <fstream>

#include "backends/capture/format/control.hpp"
#include "live/follow/level_command.hpp"
#include "live/watch/watch_output.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;
using Catch::Contains;
using hang::Verdict;
using watch::RankState;

/// A job of four ranks under watch.
struct Watched {
  explicit Watched(const ScriptOptions& options = {}) : job(4, options) {}

  watch::Status look(Time later = second) { return watcher.judge(follower.look(now += later)); }
  void work(int ops) {
    for (int op = 0; op < ops; ++op) job.all_call(ScriptedJob::world, all_reduce(++count));
    job.pass(millisecond);
  }
  void stall(Rank rank) {
    for (Rank other = 0; other < 4; ++other) {
      if (other != rank) job[other].begin(ScriptedJob::world, all_reduce());
    }
  }

  ScriptedJob job;
  std::vector<std::string> warnings;
  live::JobFollower follower{{(std::filesystem::create_directories(job.directory()), job.directory())},
                             [this](std::string_view warning) { warnings.emplace_back(warning); }};
  watch::Watcher watcher{30 * second};
  Time now = 0;
  std::uint64_t count = 0;
};

Rank only_culprit(const watch::Status& status) {
  REQUIRE(status.diagnosis.culprits.size() == 1);
  return status.diagnosis.culprits.front().rank;
}

TEST_CASE_METHOD(Watched, "a stalled rank is news once, when the stall time has passed, and again when it recovers") {
  CHECK(look().summary == "There is no capture yet.");
  work(10);
  CHECK(look().is_news);
  stall(2);
  job.pass(28 * second);
  const watch::Status before = look();
  CHECK(before.diagnosis.verdict == Verdict::healthy);
  CHECK_FALSE(before.is_news);
  CHECK(before.ranks[0].state == RankState::waiting);
  CHECK(before.ranks[2].state == RankState::idle);

  job.pass(3 * second);
  const watch::Status after = look();
  CHECK(only_culprit(after) == 2);
  CHECK(after.is_news);
  CHECK_FALSE(look().is_news);

  job[2].begin(ScriptedJob::world, all_reduce());
  for (ScriptedRank& rank : job) rank.end(ScriptedJob::world, OpId::collective(11));
  work(1);
  CHECK(look().diagnosis.verdict == Verdict::healthy);
}

TEST_CASE("segments may rotate under a watch, which counts every call and holds no more as time goes by") {
  Watched watched({.max_bytes = capture::least_max_bytes});
  const int ops_per_look = GENERATE(700, 7000);
  std::vector<std::size_t> held;
  for (int turn = 1; turn <= 14'000 / ops_per_look; ++turn) {
    watched.work(ops_per_look);
    const watch::Status status = watched.look();
    REQUIRE(status.diagnosis.verdict == Verdict::healthy);
    REQUIRE(status.ranks[3].calls == watched.count);
    held.push_back(status.job.ranks[3].memberships[0].collectives.size() + status.job.ranks[3].shapes.size());
  }
  CHECK_THAT(watched.job.segments_of(0).front().string(), !Contains(".000000."));
  CHECK(held.back() == held.front());
  watched.stall(1);
  watched.job.pass(31 * second);
  CHECK(only_culprit(watched.look()) == 1);
  CHECK(watched.warnings.empty());
}

TEST_CASE_METHOD(Watched, "a watch does not read again what it has read, and warns once of new damage") {
  work(10);
  look();
  std::fstream(job.segments_of(1).back(), std::ios::in | std::ios::out) << std::string(200, 'x');
  work(10);
  CHECK(look().ranks[1].calls == 20);
  CHECK(warnings.empty());

  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(job.segments_of(1).back()));
  work(10);
  std::fstream(job.segments_of(1).back(), std::ios::in | std::ios::out).seekp(size + 60) << "damage";
  work(10);
  CHECK(look().ranks[1].state == RankState::unseen);
  work(10);
  CHECK(look().ranks[1].state == RankState::running);
  CHECK(look().ranks[1].calls == 50);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], Contains("rank1-") && Contains("fails its checksum"));
}

TEST_CASE_METHOD(Watched, "a rank whose first chunk is slow to arrive joins without a warning") {
  work(10);
  const std::filesystem::path segment = job.segments_of(2).back();
  const std::string whole = read_file(segment);
  std::filesystem::resize_file(segment, 60);
  for (int turn = 0; turn < 3; ++turn) CHECK(look().ranks[2].state == RankState::missing);
  std::fstream(segment, std::ios::in | std::ios::out) << whole;
  CHECK(look().ranks[2].calls == 10);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(Watched, "a call that stays open is remembered however many follow it") {
  const OpId early = job[0].begin(ScriptedJob::world, non_blocking(receive_from(3)));
  for (int turn = 0; turn < 3; ++turn) {
    for (int op = 0; op < 400; ++op) {
      job[0].call(ScriptedJob::world, send_to(1));
      job[1].call(ScriptedJob::world, receive_from(0));
    }
    job.pass(millisecond);
    look();
  }
  job[0].mark(ScriptedJob::world, early, Mark::waiting);
  job.pass(31 * second);
  CHECK(only_culprit(look()) == 3);
}

TEST_CASE("a watch that begins long after a hang finds the calls behind whole segments of heartbeats") {
  Watched watched({.max_bytes = capture::least_max_bytes});
  watched.work(10);
  watched.stall(3);
  watched.job.pass(1200 * second);
  REQUIRE(watched.job.segments_of(0).size() > 2);
  CHECK(only_culprit(watched.look()) == 3);
}

TEST_CASE("whole segments of events that are no calls do not hide a hang, from a watch or from hang") {
  Watched watched({.max_bytes = 512 << 10});
  watched.work(10);
  watched.stall(3);
  for (std::uint64_t step = 0; step < 14'000; ++step) {
    for (ScriptedRank& rank : watched.job) rank.pass(10 * millisecond).step(ScriptedJob::world, step);
  }
  REQUIRE(watched.job.segments_of(0).size() > 1);
  CHECK(only_culprit(watched.look()) == 3);
  CHECK(hang::diagnose(watched.job.load({.depth = Depth::newest})).victims == std::vector<Rank>{0, 1, 2});
}

TEST_CASE_METHOD(Watched, "files that all stop growing are not a healthy job") {
  work(10);
  CHECK(look().diagnosis.verdict == Verdict::healthy);
  const watch::Status status = look(watch::Watcher::silent_after);
  CHECK(status.diagnosis.verdict == Verdict::unknown);
  CHECK(status.ranks[0].state == RankState::silent);
  CHECK_THAT(watch::json_line(status, 0), Contains("No rank has written a heartbeat for 10"));
  job.exit();
  look();
  CHECK(look(1000 * second).diagnosis.verdict == Verdict::healthy);
}

TEST_CASE("a frozen rank is named only after the stall time") {
  Watched watched;
  watched.work(10);
  watched.stall(1);
  const Time frozen_for = GENERATE(5 * second, 31 * second);
  watched.job.pass(frozen_for, {1});
  watched.job[1].leave_ring(true, frozen_for);
  CHECK(watched.look().diagnosis.culprits.size() == (frozen_for > 30 * second ? 1 : 0));
}

TEST_CASE_METHOD(Watched, "at a restart a watch tells how the old attempt ended, and goes on with the new one") {
  work(10);
  look();
  stall(2);
  job[2].exit(3);
  job.pass(5 * second, {2});
  ScriptedJob next(4, {.directory = job.directory(), .start = script_epoch + 20 * second, .restarts = 1});
  next.all_call(ScriptedJob::world, all_reduce());
  next.pass(5 * second);

  const watch::Status ending = look();
  CHECK(ending.job.attempt == 1);
  CHECK(only_culprit(ending) == 2);
  const watch::Status fresh = look();
  CHECK(fresh.job.attempt == 2);
  CHECK(fresh.diagnosis.verdict == Verdict::healthy);
  CHECK(fresh.ranks[0].calls == 1);
}

TEST_CASE_METHOD(Watched, "a rank whose files vanish is missing, and the job no longer healthy") {
  work(10);
  look();
  for (const auto& segment : job.segments_of(3)) std::filesystem::remove(segment);
  const watch::Status status = look();
  CHECK(status.ranks[3].state == RankState::missing);
  CHECK(status.diagnosis.verdict == Verdict::unknown);
}

TEST_CASE_METHOD(Watched, "a long time with capturing off is no hang") {
  work(10);
  stall(2);
  for (ScriptedRank& rank : job) rank.set_level(CaptureLevel::off);
  job.pass(300 * second);
  const watch::Status status = look();
  CHECK(status.diagnosis.verdict == Verdict::unknown);
  CHECK(status.ranks[0].state == RankState::unseen);
  CHECK_THAT(watch::prometheus_text(status, "job", 0), Contains("hccl_diag_ranks_not_capturing{capture=\"job\"} 4\n"));
}

TEST_CASE_METHOD(Watched, "a level command knows which living ranks have obeyed, even briefly") {
  work(1);
  job[3].exit();
  live::LevelCommand command(job.directory(), CaptureLevel::off, second, print_warning);
  const auto control = capture::parse_control(read_file(job.directory() / capture::control_file_name));
  REQUIRE(control);
  CHECK(control->duration_ns == second);
  job[0].set_level(CaptureLevel::off);
  job[1].set_level(CaptureLevel::off);
  job[1].pass(second).set_level(CaptureLevel::tasks);
  job.pass(millisecond, {3});
  CHECK_FALSE(command.check());
  CHECK(command.obeyed() == std::vector<Rank>{0, 1});
  CHECK(command.awaited() == std::vector<Rank>{2});
}

TEST_CASE("however large the job, the series are bounded, the screen fits, and names stay text") {
  watch::Status status{.summary = std::string(300, 'w') + " \x1b[2J"};
  for (Rank rank = 0; rank < 2000; ++rank) {
    status.ranks.push_back({.rank = rank, .state = RankState::waiting, .host = "h\x1b"});
    if (rank >= 1000) status.diagnosis.culprits.push_back({.rank = rank, .host = "a\"b\\c\nd"});
  }
  const std::string metrics = watch::prometheus_text(status, "job", 0);
  CHECK(std::ranges::count(metrics, '{') == 35);
  CHECK_THAT(metrics, Contains(R"(rank="1000",host="a\"b\\c\nd")"));

  const std::string screen = watch::screen_text(status, 0, 60, 12);
  CHECK(std::ranges::count(screen, '\n') == 12);
  CHECK_THAT(screen, Contains("1000") && Contains("blamed") && !Contains("\x1b") && !Contains(std::string(61, 'w')));
}

}  // namespace
}  // namespace hccl_diag::test
