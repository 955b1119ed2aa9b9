#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <csignal>
#include <random>
#include <thread>

#include "backends/capture/reader/live_rings.hpp"
#include "tests/src/api/job.hpp"

using namespace hccl_diag;
using namespace hccl_diag::test;

namespace {

/// How many Register calls of the job have returned. The test and the job share it.
std::atomic<std::uint64_t>& shared_counter() {
  void* page = mmap(nullptr, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return *new (page) std::atomic<std::uint64_t>(0);
}

/// An op's count is its number, which shows a slot that was half written.
[[noreturn]] void register_for_ever(std::atomic<std::uint64_t>& returned, std::uint64_t last = UINT64_MAX) {
  const rlimit no_core_dump{};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  char name[] = "world";
  // A report that no lane can hold, so that there is a loss to survive.
  const std::vector<std::uint32_t> streams(100'000);
  const HcclDiagMc2 too_large{.size = sizeof too_large, .stream_count = 100'000, .streams = streams.data()};
  hccl_diag_report_mc2(create_comm(name), &too_large);
  for (HcclDfxOpInfo info{.opMode = 1, .opType = HCCL_DIAG_ALL_REDUCE}; info.dataCount++ < last;) {
    HcclDfxRegOpInfoByCommId(name, &info);
    returned = info.dataCount;
  }
  for (;;) pause();
}

}  // namespace

TEST_CASE("after a signal at any instant, the last ops and the loss can be read without the process") {
  const int signal = GENERATE(SIGKILL, SIGSTOP, SIGABRT, SIGSEGV);
  std::mt19937 random(static_cast<unsigned>(signal));
  for (int round = 0; round < 10; ++round) {
    std::atomic<std::uint64_t>& returned = shared_counter();
    Job job([&] { register_for_ever(returned); }, {{"HCCL_DIAG_ON_FULL", "drop"}, {"HCCL_DIAG_LANE_CAPACITY", "64"}});
    await([&] { return returned > 1000; });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 10'000));
    kill(job.pid(), signal);
    if (signal == SIGSTOP) {
      waitpid(job.pid(), nullptr, WUNTRACED);
    } else {
      REQUIRE(job.wait() == 128 + signal);
    }
    CHECK(capture::collect_dead_rings(job.output()).moved == (signal == SIGSTOP ? 0 : 1));
    CHECK(job.has_ring_in_shared_memory() == (signal == SIGSTOP));

    const ReadBack read(job.output());
    const capture::RingComm comm = read.ring.value().comms.at(0);
    CHECK((read.ring->alive == (signal == SIGSTOP) && !read.exit));
    CHECK(comm.progress.collectives - returned <= 1);
    CHECK((comm.progress.dropped_calls > 0 && comm.progress.dropped_calls - read.ring->loss.dropped_calls <= 1));
    CHECK(comm.ops.size() >= 15);
    CHECK(
        std::all_of(comm.ops.begin(), comm.ops.end(), [](auto& last) { return last.op.count == last.op.id.number(); }));
  }
}

TEST_CASE("the ops of a job that hangs reach the disk with no flush") {
  std::atomic<std::uint64_t>& returned = shared_counter();
  Job job([&] { register_for_ever(returned, 5); });
  await([&] { return returned == 5 && ReadBack(job.output()).all<Op>().size() == 5; });
  CHECK(ReadBack(job.output()).ring.value().alive);
}
