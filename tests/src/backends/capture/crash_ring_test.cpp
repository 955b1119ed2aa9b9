#include "backends/capture/writer/crash_ring.hpp"

#include <catch2/catch.hpp>

#include "backends/capture/reader/live_rings.hpp"
#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/src/backends/capture/written.hpp"

using namespace hccl_diag;
using namespace hccl_diag::capture;

namespace {

struct Ringed : test::Recording {
  RingSnapshot snapshot() const {
    return parse_ring(copy_ring(shared_memory / live_ring_name(file_stem(process))).value()).value();
  }

  test::TempDir shared_memory;
  std::unique_ptr<CrashRing> ring = CrashRing::create(shared_memory.path(), process, directory.path());
};

}  // namespace

TEST_CASE("a ring has the last ops with their state, and sends do not crowd out collectives") {
  Ringed recording;
  const CommRing comm = recording.ring->add(*recording.comm);
  for (std::uint64_t number = 1; number <= 20; ++number) comm.begin(test::numbered_op(number));
  for (std::uint64_t number = 1; number <= 100; ++number) comm.begin({.id = OpId::point_to_point(number)});
  comm.end({.op = OpId::collective(19), .time = 77});
  comm.end({.op = OpId::collective(4), .time = 78});
  comm.mark(OpId::collective(20), Mark::waiting, 88);
  comm.set_dropped_calls(6);

  const RingComm read = recording.snapshot().comms.at(0);
  CHECK(read.info.name == "world");
  CHECK(read.progress == CommProgress{20, 100, 6});
  REQUIRE(read.ops.size() == 16 + 32);
  CHECK(read.ops[0].op.id == OpId::collective(5));
  CHECK((read.ops[14].outcome == Outcome::completed && read.ops[14].changed == 77));
  CHECK((!read.ops[15].outcome && read.ops[15].mark == Mark::waiting && read.ops[15].op.count == 6));
}

TEST_CASE("a ring that is cut short or overwritten is refused") {
  Ringed recording;
  recording.ring->add(*recording.comm).begin(test::numbered_op(1));
  std::string bytes = copy_ring(recording.shared_memory / live_ring_name(file_stem(recording.process))).value();
  REQUIRE(parse_ring(bytes));
  CHECK_FALSE(parse_ring(bytes.substr(0, sizeof(RingHeader) + 1000)));
  CHECK_FALSE(parse_ring(bytes.replace(sizeof(RingHeader) + 2000, 512, 512, 'x')));
}

TEST_CASE("a ring grows for more communicators, and reuses the pages of destroyed ones") {
  Ringed recording;
  for (CommId id = 1; id <= 40; ++id) recording.ring->add({.id = id});
  for (CommId id = 41; id <= 1000; ++id) recording.ring->retire(recording.ring->add({.id = id}));
  const RingSnapshot read = recording.snapshot();
  CHECK(read.comms.size() < 64);
  CHECK(std::count_if(read.comms.begin(), read.comms.end(), [](auto& comm) { return !comm.progress.destroyed; }) == 40);
}

TEST_CASE("the ring of a process that has gone is collected into its own directory alone") {
  Ringed recording;
  recording.ring->loss().dropped_calls = 9;
  recording.ring.reset();
  CHECK(collect_dead_rings(test::TempDir().path(), recording.shared_memory.path()).moved == 0);
  CHECK(collect_dead_rings(recording.directory.path(), recording.shared_memory.path()).moved == 1);
  CHECK(is_empty(recording.shared_memory.path()));

  const RingSnapshot read = test::ReadBack(recording.directory.path()).ring.value();
  CHECK((!read.alive && read.process == recording.process && read.loss.dropped_calls == 9));
}
