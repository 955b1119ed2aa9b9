#include <catch2/catch.hpp>

#include "backends/capture/capture_backend.hpp"
#include "backends/capture/writer/module_map.hpp"
#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/src/backends/capture/written.hpp"

using namespace hccl_diag;
using namespace hccl_diag::capture;
using namespace std::chrono_literals;
using test::ReadBack;
using test::Recording;

TEST_CASE("at its disk limit a capture loses its oldest segments, and the rest stands alone") {
  Recording recording;
  CaptureWriter writer(recording.options(least_max_bytes), recording.loss);
  writer.open(recording.comm);
  writer.open(std::make_shared<const CommInfo>(CommInfo{.id = 2, .name = "quiet"}));
  writer.write(2, std::vector<Event>{test::numbered_op(17)});
  writer.set_dropped_calls(2, 3);
  writer.set_level({5, CaptureLevel::ops});
  recording.loss.dropped_calls = 3;
  test::write_ops(writer, 1, 50'000);
  writer.commit();

  ProcessFiles files = find_processes(recording.directory.path()).at(0);
  std::uintmax_t total = 0;
  for (const auto& segment : files.segments) total += file_size(segment);
  CHECK((total <= least_max_bytes && total > least_max_bytes / 4 * 3));

  const std::vector<Op> ops = ReadBack(files).all<Op>();
  CHECK(ops.back() == test::numbered_op(50'000));
  CHECK(ops.front() == test::numbered_op(50'001 - ops.size()));

  files.segments.erase(files.segments.begin(), files.segments.end() - 1);
  ReadBack newest(files);
  CHECK(newest.definitions.segment > 8);
  CHECK(newest.definitions.comms.at(2).name == "quiet");
  CHECK(newest.progress[2] == CommProgress{.collectives = 17, .dropped_calls = 3});
  CHECK(newest.levels == std::vector{LevelChange{5, CaptureLevel::ops}});
  CHECK(newest.loss.dropped_calls == 3);
}

TEST_CASE("what cannot be written is counted and warned of once, and writing resumes when it can") {
  Recording recording;
  const std::filesystem::path obstacle = test::write_file(recording.directory / "job", "a file");
  CaptureWriter writer(recording.options(), recording.loss);
  writer.open(recording.comm);
  for (const std::uint64_t first : {1, 4}) {
    test::write_ops(writer, first, first + 2);
    CHECK_FALSE(writer.commit());
  }
  REQUIRE(recording.warnings.size() == 1);
  CHECK_THAT(recording.warnings[0],
             Catch::StartsWith(obstacle.string() + ": cannot write the capture: Not a directory"));

  remove(obstacle);
  test::write_ops(writer, 7, 7);
  CHECK(writer.commit());
  ReadBack read(recording.directory.path());
  CHECK(read.all<Op>() == std::vector{test::numbered_op(7)});
  CHECK(read.loss.unwritten_events == 6);
  CHECK((read.definitions.process && read.definitions.comms.contains(1) && read.definitions.names.size() == 1));
}

TEST_CASE("when its directory vanishes, a capture counts one chunk as lost and goes on in a new segment") {
  Recording recording;
  const std::filesystem::path output = recording.directory / "job";
  CaptureWriter writer(recording.options(), recording.loss);
  writer.open(recording.comm);
  test::write_ops(writer, 1, 1);
  REQUIRE(writer.commit());
  GENERATE(false, true) ? rename(output, recording.directory / "old") : static_cast<void>(remove_all(output));

  test::write_ops(writer, 2, 3);
  const bool exits_at_once = GENERATE(false, true);
  if (!exits_at_once) {
    CHECK_FALSE(writer.commit());
    test::write_ops(writer, 4, 4);
  }
  CHECK(writer.finish({9000, 0}));

  ReadBack read(output);
  CHECK(read.all<Op>() == (exits_at_once ? std::vector<Op>() : std::vector{test::numbered_op(4)}));
  CHECK((read.exit && read.loss.unwritten_events == 2 && read.definitions.comms.contains(1)));
  CHECK(writer.events_settled() == (exits_at_once ? 3 : 4));
  REQUIRE(recording.warnings.size() == 1);
  CHECK_THAT(recording.warnings[0], Catch::Contains("was deleted or moved"));
}

TEST_CASE("a file that exists is never overwritten") {
  Recording recording;
  const auto path =
      test::write_file(recording.directory / "job" / segment_name(file_stem(recording.process), 0), "theirs");
  CHECK_FALSE(CaptureWriter(recording.options(), recording.loss).commit());
  CHECK(test::read_file(path) == "theirs");
}

TEST_CASE("events reach the disk within the commit period, and an idle process writes a heartbeat every 2 s") {
  Recording recording;
  CaptureBackend backend(recording.options(), recording.loss, nullptr);
  const auto chunks = [&] { return ReadBack(recording.directory.path()).chunk_times.size(); };
  Backend::TimePoint now(100s);
  backend.tick(now);
  CHECK(chunks() == 1);

  backend.deliver({.comm = recording.comm, .opened = true});
  CHECK(backend.tick(now) == now + CaptureBackend::commit_period);
  CHECK(chunks() == 1);
  now += CaptureBackend::commit_period;
  for (const auto end = now + 6s; now <= end;) now = backend.tick(now);
  CHECK(chunks() == 2 + 3);
}

TEST_CASE("a call site is located in its module") {
  ModuleMap modules;
  const CallSite site = modules.locate(reinterpret_cast<std::uintptr_t>(&test::read_file));
  CHECK(site.module == std::filesystem::read_symlink("/proc/self/exe"));
  CHECK(site.offset < std::filesystem::file_size(site.module) + (1 << 23));
  CHECK(modules.locate(8) == CallSite{.offset = 8});
}
