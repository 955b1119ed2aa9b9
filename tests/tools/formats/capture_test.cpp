#include <catch2/catch.hpp>

#include "analysis/coverage/coverage.hpp"
#include "formats/capture/capture_source.hpp"
#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test {
namespace {

using namespace collectives;
using Catch::Contains;

const std::string& world = ScriptedJob::world;

const Membership& in_world(const Job& job, Rank rank) { return job.find_rank(rank)->memberships.back(); }

/// One collective every 10 ms, in segments of 8 KiB and less than the budget in all.
void run_for_thirty_seconds(ScriptedJob& job) {
  for (int round = 0; round < 3000; ++round) job.all_call(world, all_reduce(), 10 * millisecond);
}
const ScriptOptions small_segments{.max_bytes = capture::least_max_bytes};

/// Counts the bytes that are read of it.
class MeteredFile final : public InputFile {
 public:
  explicit MeteredFile(const std::filesystem::path& path) : InputFile(path.filename()), bytes_(read_file(path)) {}
  std::uint64_t size() const override { return bytes_.size(); }
  std::string read(std::uint64_t offset, std::size_t count) const override {
    if (offset == 0 && count >= bytes_.size()) was_read_whole = true;
    return bytes_.substr(offset, count);
  }
  mutable bool was_read_whole = false;

 private:
  std::string bytes_;
};

TEST_CASE("a capture's calls keep their arguments, times, waits and call sites") {
  ScriptedJob job(2);
  Op op = all_reduce(100);
  op.call_site = 0x1234;
  op.algorithm = NameId{1};
  job[1].step(world, 7);
  job.all_call(world, op, 3 * millisecond);
  const OpId receive = job[1].begin(world, non_blocking(receive_from(no_rank)));
  job[1].pass(millisecond).mark(world, receive, Mark::waiting);
  job[1].pass(millisecond).end(world, receive, {.bytes = 12, .peer = 0, .tag = 5, .pair_number = 1});
  job.exit();

  const Job model = job.load();
  const RankRecord& rank = model.ranks.at(1);
  const Call& call = in_world(model, 1).collectives.at(0);
  CHECK(call.begin == script_epoch);
  CHECK(call.duration() == 3 * millisecond);
  CHECK(rank.shape_of(call).bytes == 400);
  CHECK(rank.name(rank.shape_of(call).algorithm) == "ring");
  CHECK(rank.call_sites.at(call.call_site).offset == 0x1234);
  const Call& received = in_world(model, 1).point_to_point.at(0);
  CHECK(rank.shape_of(received).peer == 0);
  CHECK(rank.shape_of(received).bytes == 12);
  CHECK(received.pair_number == 1);
  CHECK(in_world(model, 1).waits ==
        std::vector{Wait{receive, script_epoch + 4 * millisecond, script_epoch + 5 * millisecond, rank.pid}});
  CHECK(rank.steps == std::vector{Step{7, script_epoch}});
  CHECK(rank.life.exit->status == 0);
  CHECK(model.timing == Timing::completion);
  CHECK(caveats_of(model).empty());
}

TEST_CASE("tasks are held only if asked for") {
  ScriptedJob job(1);
  job[0].add_task(world, {.op = job[0].call(world, launch_only(all_reduce())), .end = 5});
  job.exit();
  CHECK(job.load().timing == Timing::launch_only);
  CHECK(in_world(job.load(), 0).tasks.empty());
  CHECK(in_world(job.load({.depth = Depth::tasks}), 0).tasks.size() == 1);
}

TEST_CASE("communicators are matched by name, members and turn") {
  ScriptedJob job(4);
  job.add_comm("pair", {0, 1});
  job.add_comm("pair", {3, 2});
  job[0].pass(second).leave("pair");
  job[1].pass(second).leave("pair");
  job[0].join("pair", {0, 1});
  job[1].join("pair", {0, 1}, false);
  job.exit();

  std::vector<std::pair<std::string, std::vector<Rank>>> found;
  for (const Communicator& comm : job.load().communicators) found.emplace_back(comm.name, comm.members);
  CHECK(found == decltype(found){{"pair", {0, 1}}, {"pair#2", {0, 1}}, {"pair#3", {3, 2}}, {"world", {0, 1, 2, 3}}});
}

TEST_CASE("ranks that are left out are not missing") {
  ScriptedJob job(6);
  job.exit();
  std::filesystem::remove(job.segments_of(4).at(0));
  const Job model = job.load({.ranks = RankSet::parse("1-2")});
  CHECK(model.ranks.size() == 2);
  CHECK(model.missing_ranks == std::vector<Rank>{4});

  CHECK_THROWS_WITH(job.load({.ranks = RankSet::parse("9")}), Contains("none of --ranks"));
}

TEST_CASE("the crash ring supplies what a killed process had not written") {
  ScriptedJob job(1);
  const OpId first = job[0].begin(world, all_reduce());
  job[0].commit();
  job[0].pass(millisecond).end(world, first);
  job[0].begin(world, collective(OpKind::barrier));
  job[0].leave_ring(false, 9 * second);

  const Job model = job.load();
  const std::vector<Call>& calls = in_world(model, 0).collectives;
  REQUIRE(calls.size() == 2);
  CHECK(calls[0].state == CallState::completed);
  CHECK(calls[1].state == CallState::open);
  CHECK(model.ranks[0].life.alive == false);
}

TEST_CASE("an old copy of a ring does not turn back the capture") {
  ScriptedJob job(1);
  const OpId op = job[0].begin(world, all_reduce());
  job[0].leave_ring(true);
  job[0].pass(60 * second).end(world, op);
  job[0].commit();
  const Job model = job.load();
  CHECK(in_world(model, 0).collectives.at(0).state == CallState::completed);
  CHECK_FALSE(model.ranks[0].life.alive.has_value());
}

TEST_CASE("a call whose end was lost is not taken to be open") {
  ScriptedJob job(1);
  const OpId op = job[0].begin(world, all_reduce());
  const bool by_dropping = GENERATE(true, false);
  by_dropping ? job[0].set_dropping(true) : job[0].pass(millisecond).set_level(CaptureLevel::off);
  job[0].pass(second).end(world, op);
  by_dropping ? job[0].set_dropping(false) : job[0].set_level(CaptureLevel::tasks);
  job[0].begin(world, all_reduce());
  job[0].commit();

  const Job model = job.load();
  CHECK(in_world(model, 0).collectives.at(0).state == CallState::end_unknown);
  CHECK(in_world(model, 0).collectives.at(1).state == CallState::open);
  CHECK_THAT(caveats_of(model).at(0),
             Contains(by_dropping ? "1 call found a full lane" : "Capturing was off on rank 0"));
}

TEST_CASE("a damaged capture yields its intact chunks and a warning that names the file") {
  ScriptedJob job(2);
  for (int round = 0; round < 5; ++round) {
    job.all_call(world, all_reduce());
    job.pass(second);
  }
  job.exit();
  const std::filesystem::path path = job.segments_of(1).at(0);
  std::string bytes = read_file(path);
  const bool cut_short = GENERATE(true, false);
  if (cut_short) bytes.resize(bytes.size() - 70);
  if (!cut_short) bytes[60] ^= 1;
  write_file(path, bytes);

  const Job model = job.load();
  CHECK(in_world(model, 0).collectives.size() == 5);
  CHECK(in_world(model, 1).collectives.size() == 4);
  CHECK(model.ranks[1].damaged);
  CHECK(model.ranks[1].gaps.size() == 1);
  REQUIRE(job.warnings.size() == 1);
  CHECK_THAT(job.warnings[0], Contains(path.string()) && Contains(cut_short ? "cut short" : "checksum"));
}

TEST_CASE("a capture that is all noise is named, and its rank is missing") {
  ScriptedJob job(2);
  job.exit();
  write_file(job.segments_of(0).at(0), "noise");
  CHECK(job.load().missing_ranks == std::vector<Rank>{0});
  CHECK_THAT(job.warnings.at(0), Contains(job.segments_of(0).at(0).string()) && Contains("is not a capture"));
}

TEST_CASE("renamed files and second copies are recognised") {
  ScriptedJob job(2);
  job.all_call(world, all_reduce());
  job.exit();
  std::filesystem::rename(job.segments_of(0).at(0), job.directory() / "from mail.bin");
  write_file(job.directory() / "again" / job.segments_of(1).at(0).filename(), "");
  const Job model = job.load();
  CHECK(in_world(model, 0).collectives.size() == 1);
  CHECK(in_world(model, 1).collectives.size() == 1);
  CHECK(job.warnings.empty());
}

TEST_CASE("a window holds the calls that begin in it, and reads only their segments") {
  ScriptedJob job(1, small_segments);
  run_for_thirty_seconds(job);
  job.exit();
  std::vector<std::shared_ptr<MeteredFile>> files;
  for (const auto& path : job.segments_of(0)) files.push_back(std::make_shared<MeteredFile>(path));
  REQUIRE(files.size() > 6);
  const auto source = open_captures({files.begin(), files.end()}, print_warning);
  files.back()->was_read_whole = false;

  const Job model = source->load({.since = Moment::parse("+15s"), .until = Moment::parse("+15.995s")});
  const std::vector<Call>& calls = in_world(model, 0).collectives;
  CHECK(calls.size() == 100);
  CHECK(calls.front().number == 1501);
  CHECK(calls.back().state == CallState::completed);
  CHECK_FALSE(files.front()->was_read_whole);
  CHECK_FALSE(files.back()->was_read_whole);

  CHECK(in_world(source->load({.last = second}), 0).collectives.size() == 100);
  CHECK_THROWS_WITH(source->load({.since = Moment::parse("+1h")}), Contains("outside the time asked for"));
}

TEST_CASE("segments that are gone are stated") {
  ScriptedJob job(1, small_segments);
  run_for_thirty_seconds(job);
  job.exit();
  const std::vector<std::filesystem::path> segments = job.segments_of(0);
  std::filesystem::remove(segments.at(0));
  std::filesystem::remove(segments.at(3));
  const std::vector<std::string> caveats = caveats_of(job.load());
  REQUIRE(caveats.size() == 2);
  CHECK_THAT(caveats[0], Contains("oldest segments of rank 0 are gone"));
  CHECK_THAT(caveats[1], Contains("Data is missing on rank 0"));
}

TEST_CASE("the newest calls include the last of a communicator that has long been idle") {
  ScriptedJob job(1);
  const std::string idle = job.add_comm("idle", {0});
  job.all_call(idle, all_reduce());
  for (int turn = 0; turn < 3; ++turn) run_for_thirty_seconds(job);
  job[0].begin(world, all_reduce());
  job.pass(600 * second);

  const Job model = job.load({.depth = Depth::newest});
  CHECK(model.ranks[0].memberships.at(0).collectives.at(0).state == CallState::completed);
  CHECK(in_world(model, 0).collectives.size() < 3000);
  CHECK(in_world(model, 0).collectives.back().number == 9001);
  CHECK(in_world(model, 0).collectives.back().state == CallState::open);
}

TEST_CASE("the newest calls include an old one that is being waited for") {
  ScriptedJob job(1);
  job.pass(second);
  const OpId old = job[0].begin(world, non_blocking(receive_from(0)));
  run_for_thirty_seconds(job);
  job[0].mark(world, old, Mark::waiting);
  job.pass(second);
  const Job model = job.load({.depth = Depth::newest});
  CHECK(in_world(model, 0).point_to_point.at(0).state == CallState::open);
  CHECK(in_world(model, 0).waits.at(0).end == 0);
}

TEST_CASE("the newest calls up to a time are as they stood then") {
  ScriptedJob job(1, small_segments);
  run_for_thirty_seconds(job);
  job.exit();
  const Job model = job.load({.until = Moment::parse("+10.005s"), .depth = Depth::newest});
  CHECK(in_world(model, 0).collectives.back().state == CallState::open);
  CHECK(in_world(model, 0).progress.collectives == 1001);
  CHECK_FALSE(model.ranks[0].life.exit);
}

}  // namespace
}  // namespace hccl_diag::test
