#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <fstream>
#include <thread>

#include "tests/src/api/job.hpp"

using namespace hccl_diag;
using namespace hccl_diag::test;
using bench::current_loss;
using bench::StandardOps;
using Catch::Contains;

namespace {

std::atomic<bool> is_stalled = true;

std::int32_t stall(profapi::Aging, const void*, std::uint32_t) {
  while (is_stalled) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return 0;
}

void issue_ops(StandardOps& comm, int count) {
  while (count-- != 0) comm.issue();
}

std::size_t event_count(ReadBack& read) { return read.events[1].size(); }

/// Mounts a file system of that size, seen by this process alone. Exits with `cannot_mount` where that is forbidden.
constexpr int cannot_mount = 77;
void mount_small_disk(const std::filesystem::path& path, const std::string& size) {
  const std::string uid = std::to_string(geteuid());
  const std::string gid = std::to_string(getegid());
  if (unshare(CLONE_NEWNS) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0) {
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << "0 " + uid + " 1";
    std::ofstream("/proc/self/gid_map") << "0 " + gid + " 1";
  }
  std::filesystem::create_directories(path);
  const bool has_own_mounts = std::filesystem::read_symlink("/proc/self/ns/mnt") !=
                              std::filesystem::read_symlink("/proc/" + std::to_string(getppid()) + "/ns/mnt");
  if (!has_own_mounts || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount("tmpfs", path.c_str(), "tmpfs", 0, ("size=" + size).c_str()) != 0) {
    _exit(cannot_mount);
  }
}

bool was_skipped(Job& job) {
  if (job.wait() == cannot_mount) WARN("SKIPPED: this machine allows no mount namespace");
  return job.wait() == cannot_mount;
}

}  // namespace

TEST_CASE("a backend that refuses fails no call, and its refusals are counted in the capture") {
  ReadBack read = Job([] {
                    stand_in::set_sink([](profapi::Aging, const void*, std::uint32_t) { return 6; });
                    StandardOps comm("world");
                    stand_in::start();
                    issue_ops(comm, 10);
                  }).capture();
  CHECK(read.loss == Loss{.refused_records = 10 * StandardOps::records_per_op});
  CHECK(read.all<Op>().size() == 10);
}

TEST_CASE("a backend that stalls for ever holds up neither calls, STOP, communicators nor the exit") {
  Job job(
      [] {
        stand_in::set_sink(stall);
        StandardOps comm("world");
        stand_in::start();
        issue_ops(comm, 5000);
        stand_in::stop();
        REQUIRE(hccl_diag_flush() == HCCL_E_TIMEOUT);
        for (int index = 0; index < 200; ++index) REQUIRE(hccl_diag_comm_destroy(create_comm("brief")) == HCCL_SUCCESS);
        stand_in::start();
      },
      {{"HCCL_DIAG_ON_FULL", GENERATE("wait", "block")}});
  ReadBack read = job.capture();
  CHECK_THAT(job.warnings(), Contains("gave up on a backend"));
  const capture::RingSnapshot ring = read.ring.value();
  CHECK(ring.comms.at(0).progress.collectives == 5000);
  CHECK(ring.loss.dropped_calls > 0);
  CHECK(event_count(read) + ring.loss.dropped_calls + ring.loss.abandoned_messages >= 5000 * StandardOps::calls_per_op);
}

TEST_CASE("a backend that comes back after STOP gave up gets nothing more until the next START") {
  ReadBack read = Job([] {
                    stand_in::set_sink(stall);
                    StandardOps comm("world");
                    stand_in::start();
                    issue_ops(comm, 10);
                    stand_in::stop();
                    is_stalled = false;
                    await([] { return hccl_diag_flush() == HCCL_SUCCESS; });
                    REQUIRE(stand_in::records_accepted() == 1);
                    REQUIRE(current_loss().refused_records == 10 * StandardOps::records_per_op - 1);
                    stand_in::start();
                    comm.issue();
                    stand_in::stop();
                    REQUIRE(stand_in::records_accepted() == 1 + StandardOps::records_per_op);
                  }).capture();
  CHECK(read.all<Op>().size() == 11);
}

TEST_CASE("with a slow backend every call is captured or counted, and dropped ops keep their numbers") {
  const std::string on_full = GENERATE("drop", "wait", "block");
  Job job(
      [] {
        stand_in::set_sink([](profapi::Aging, const void*, std::uint32_t) { return usleep(50); });
        StandardOps comm("world");
        stand_in::start();
        issue_ops(comm, 99);
        REQUIRE(hccl_diag_flush() == HCCL_SUCCESS);
        comm.issue();
      },
      {{"HCCL_DIAG_ON_FULL", on_full}, {"HCCL_DIAG_LANE_CAPACITY", "32"}});
  ReadBack read = job.capture();
  CHECK(event_count(read) + read.loss.dropped_calls == 100 * StandardOps::calls_per_op);
  CHECK(read.progress[1].dropped_calls == read.loss.dropped_calls);
  CHECK((read.loss.dropped_calls == 0) == (on_full == "block"));
  CHECK(read.all<Op>().back().id == OpId::collective(100));
}

TEST_CASE("a refused callback gets a warning, and the capture is still written") {
  Job job([] {
    stand_in::on_registration([] { return -1; });
    StandardOps("world").issue();
  });
  CHECK(job.capture().all<Op>().size() == 1);
  CHECK_THAT(job.warnings(), Contains("refused our callback"));
}

TEST_CASE("on a full disk the job goes on, the chunks before stay intact, and the rest is counted") {
  Job job(
      [] {
        const std::filesystem::path output = getenv("HCCL_DIAG_OUTPUT");
        mount_small_disk(output, "200k");
        StandardOps comm("world");
        issue_ops(comm, 3000);
        hccl_diag_flush();
        ReadBack read(output);
        REQUIRE(read.problems.empty());
        REQUIRE((event_count(read) > 0 && read.ring.value().loss.unwritten_events > 0));
        REQUIRE(event_count(read) + current_loss().unwritten_events == 3000 * StandardOps::calls_per_op);
      },
      {{"HCCL_DIAG_ON_FULL", "block"}});
  if (was_skipped(job)) return;
  job.expect_success();
  CHECK_THAT(job.warnings(), Contains("No space left on device"));
}

TEST_CASE("with shared memory full there is no crash ring, and all else works") {
  Job job([] {
    mount_small_disk(capture::shared_memory_directory, "16k");
    StandardOps("world").issue();
    REQUIRE(std::filesystem::is_empty(capture::shared_memory_directory));
  });
  if (was_skipped(job)) return;
  CHECK(job.capture().all<Op>().size() == 1);
  CHECK_THAT(job.warnings(), Contains("cannot create the crash ring"));
}

TEST_CASE("a limit on file size raises no signal in the job") {
  const rlim_t bytes = GENERATE(4000, 100'000);
  Job job([&] {
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_FSIZE, &limit);
    for (int index = 0; index < 40; ++index) create_comm("spare");
    StandardOps comm("world");
    issue_ops(comm, 2000);
  });
  CHECK(job.capture().problems.empty());
}

TEST_CASE("an unwritable directory gets one warning, its events are counted, and nothing is left behind") {
  Job job(
      [] {
        StandardOps comm("world");
        issue_ops(comm, 10);
        hccl_diag_flush();
        REQUIRE(current_loss().unwritten_events == 10 * StandardOps::calls_per_op);
      },
      {{"HCCL_DIAG_OUTPUT", "/proc/no such place"}});
  job.expect_success();
  const std::string warnings = job.warnings();
  CHECK_THAT(warnings, Catch::StartsWith("hccl-diag: /proc/no such place: cannot write the capture"));
  CHECK(std::count(warnings.begin(), warnings.end(), '\n') == 1);
  CHECK_FALSE(job.has_ring_in_shared_memory());
}
