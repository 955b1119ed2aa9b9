// What a job may do to a library that lives inside it.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <csignal>
#include <deque>
#include <thread>

#include "tests/src/api/job.hpp"

using namespace hccl_diag;
using namespace hccl_diag::test;
using bench::StandardOps;

namespace {

bool skips_forking() {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  WARN("SKIPPED: a sanitizer's allocator can stay locked in the child of a fork");
  return true;
#else
  return false;
#endif
}

std::ptrdiff_t thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

void call_for_ever(StandardOps& comm) {
  std::thread([&comm] {
    for (;; std::this_thread::yield()) comm.issue();
  }).detach();
}

int status_of_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_CASE("a process without a communicator gets no thread, file or warning") {
  Job job(
      [] {
        const std::ptrdiff_t threads = thread_count();
        HcommGetProfilingSysCycleTime();
        REQUIRE(hccl_diag_flush() == HCCL_SUCCESS);
        REQUIRE(thread_count() == threads);
      },
      {{"HCCL_DIAG_THREADS", "nonsense"}});
  job.expect_success();
  CHECK((job.warnings().empty() && !exists(job.output()) && !job.has_ring_in_shared_memory()));
}

TEST_CASE("each thread-count variable gives its threads") {
  const auto [pool, collectors, trackers, reporters, total] =
      GENERATE(table<int, int, int, int, int>({{1, 0, 0, 0, 1}, {3, 0, 0, 0, 3}, {2, 3, 0, 0, 5}, {5, 2, 4, 9, 7}}));
  Job(
      [total = total] {
        const auto ours = [] {
          int count = 0;
          for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
            const std::string name = read_file(task.path() / "comm");
            count +=
                name.starts_with("hccl-diag") && !name.starts_with("hccl-diag+") && name != "hccl-diag-disk\n" ? 1 : 0;
          }
          return count;
        };
        create_comm("world");
        await([&] { return ours() == total; });
      },
      {{"HCCL_DIAG_THREADS", std::to_string(pool)},
       {"HCCL_DIAG_COLLECTOR_THREADS", std::to_string(collectors)},
       {"HCCL_DIAG_TRACKER_THREADS", std::to_string(trackers)},
       {"HCCL_DIAG_REPORTER_THREADS", std::to_string(reporters)}})
      .expect_success();
}

TEST_CASE("children forked in the middle of calls can call, flush and exit, and leave the parent's capture alone") {
  if (skips_forking()) return;
  Job job(
      [] {
        static StandardOps busy("busy");
        StandardOps quiet("quiet");
        quiet.issue();
        stand_in::start();
        call_for_ever(busy);
        for (int forks = 0; forks < 20; ++forks) {
          REQUIRE(status_of_child([&] {
                    quiet.issue();
                    begin_op(busy.handle(), HCCL_DIAG_BARRIER);
                    stand_in::stop();
                    bench::expect_success(hccl_diag_flush());
                    bench::expect_success(hccl_diag_comm_destroy(quiet.handle()));
                  }) == 0);
        }
        REQUIRE_FALSE(ReadBack(getenv("HCCL_DIAG_OUTPUT")).ring.value().comms.at(1).progress.destroyed);
        quiet.issue();
        hccl_diag_flush();
        _exit(0);
      },
      {{"HCCL_DIAG_LEVEL", "ops"}, {"HCCL_DIAG_ON_FULL", "block"}});
  ReadBack read = job.capture();
  CHECK(read.all<Op>(2).size() == 2);
  CHECK_FALSE(read.exit);
}

TEST_CASE("a forked child that makes a communicator gets a capture of its own") {
  if (skips_forking()) return;
  Job job([] {
    StandardOps("parent").issue();
    REQUIRE(status_of_child([] {
              StandardOps("child").issue();
              hccl_diag_flush();
              _exit(0);
            }) == 0);
  });
  job.expect_success();
  std::map<std::string, bool> op_was_on_main_thread;
  for (const capture::ProcessFiles& files : capture::find_processes(job.output())) {
    ReadBack read(files);
    op_was_on_main_thread[read.definitions.comms.at(1).name] =
        read.all<Op>().at(0).thread == read.definitions.process->pid;
  }
  CHECK(op_was_on_main_thread == std::map<std::string, bool>{{"child", true}, {"parent", true}});
}

TEST_CASE("an exit with callers still running is clean, and leaves nothing in shared memory") {
  const char* threads = GENERATE("1", "3");
  Job job(
      [] {
        static auto* comms = new std::deque<StandardOps>;
        for (const char* name : {"a", "b", "c"}) call_for_ever(comms->emplace_back(name));
        stand_in::start();
        await([] { return stand_in::records_accepted() > 10'000; });
      },
      {{"HCCL_DIAG_THREADS", threads}});
  const ReadBack read = job.capture();
  CHECK((read.exit && read.problems.empty()));
  CHECK_FALSE(job.has_ring_in_shared_memory());
}

TEST_CASE("a job that ends in an unusual way does end, and its capture is whole") {
  const std::string way = GENERATE("pthread_exit", "exit inside malloc", "exit handler");
  CAPTURE(way);
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  if (way != "exit handler") {
    WARN("SKIPPED: a sanitizer has a thread and a malloc of its own");
    return;
  }
#endif
  Job job([&] { execl(ENDING_JOB, ENDING_JOB, way.c_str(), nullptr); },
          {{"LD_LIBRARY_PATH", ""}, {"HCCL_DIAG_TRACKER_THREADS", "2"}});
  await([&] { return exists(job.output()) && !job.has_ring_in_shared_memory(); });
  ReadBack read = job.capture();
  CHECK(read.all<Step>().size() == 2);
  CHECK(read.exit);
  CHECK(job.warnings().empty());
}

TEST_CASE("standard descriptors that the job has closed stay free") {
  Job([] {
    close(STDIN_FILENO);
    create_comm("world");
    await([] { return fcntl(STDIN_FILENO, F_GETFD) < 0; });
  }).expect_success();
}

TEST_CASE("the library survives dlclose, and warns once that libprofapi is absent") {
  Job job([] { execl(UNLOADING_JOB, UNLOADING_JOB, HCCL_DIAG_LIBRARY, nullptr); }, {{"LD_LIBRARY_PATH", ""}});
  ReadBack read = job.capture();
  CHECK((read.all<Op>(2).size() == 1 && read.exit));
  CHECK_THAT(job.warnings(), Catch::Matches("hccl-diag: [^\n]*libprofapi.so[^\n]*\n"));
}

TEST_CASE("a signal that the job waits for is not taken by our threads") {
  Job(
      [] {
        create_comm("world");
        sigset_t terminate;
        sigemptyset(&terminate);
        sigaddset(&terminate, SIGTERM);
        pthread_sigmask(SIG_BLOCK, &terminate, nullptr);
        kill(getpid(), SIGTERM);
        hccl_diag_flush();
        int received = 0;
        sigwait(&terminate, &received);
        REQUIRE(received == SIGTERM);
      },
      {{"HCCL_DIAG_THREADS", "4"}})
      .expect_success();
}

TEST_CASE("a warning to a closed pipe does not kill the job") {
  Job(
      [] {
        int ends[2];
        REQUIRE(pipe(ends) == 0);
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        create_comm("world");
      },
      {{"HCCL_DIAG_THREADS", "nonsense"}})
      .expect_success();
}

TEST_CASE("10,000 short-lived threads lose nothing, and each op has its own thread's id") {
  ReadBack read =
      Job(
          [] {
            HcclComm comm = create_comm("world");
            for (int thread = 0; thread < 10'000; ++thread) {
              std::thread([&] { hccl_diag_step(comm, gettid()), begin_op(comm, HCCL_DIAG_BARRIER); }).join();
            }
          },
          {{"HCCL_DIAG_ON_FULL", "block"}})
          .capture();
  const std::vector<Op> ops = read.all<Op>();
  const std::vector<Step> ids = read.all<Step>();
  CHECK(ops.size() == 10'000);
  CHECK(std::equal(ops.begin(), ops.end(), ids.begin(), ids.end(),
                   [](auto& op, auto& id) { return op.thread == id.number; }));
}

TEST_CASE("1,024 communicators are all recorded") {
  ReadBack read = Job([] {
                    std::deque<StandardOps> comms;
                    for (std::uint32_t index = 0; index < 1024; ++index)
                      comms.emplace_back(std::to_string(index), index % 65);
                    stand_in::start();
                    for (StandardOps& comm : comms) comm.issue();
                    stand_in::stop();
                    REQUIRE(stand_in::records_accepted() == 1024 * StandardOps::records_per_op);
                  }).capture();
  CHECK(read.events.size() == 1024);
  CHECK(read.events[1024].size() == StandardOps::calls_per_op);
}

TEST_CASE("nonsense in every variable gets one warning each, and the defaults") {
  const std::string nonsense = GENERATE("-1", "99999999999999999999", "%s%n{}\x1b[2J\xff");
  std::map<std::string, std::string> variables;
  for (const char* name :
       {"MAX_BYTES", "THREADS", "COLLECTOR_THREADS", "TRACKER_THREADS", "REPORTER_THREADS", "LANE_CAPACITY", "ON_FULL",
        "TICK_MS", "SWITCHES", "LEVEL", "GRAPH_CACHE_BYTES", "ATTEMPT"}) {
    variables[std::string("HCCL_DIAG_") + name] = nonsense;
  }
  const std::map<std::string, std::string> ours = variables;
  for (const char* name :
       {"HCCL_DIAG_RUN", "HCCL_DIAG_RECORDING", "RANK", "WORLD_SIZE", "TORCHELASTIC_RESTART_COUNT"}) {
    variables[name] = nonsense;
  }
  Job job([] { StandardOps("world").issue(); }, variables);
  CHECK(job.capture().events[1].size() == StandardOps::calls_per_op);
  const std::string warnings = job.warnings();
  CHECK(std::count(warnings.begin(), warnings.end(), '\n') == std::ssize(ours));
  CHECK(warnings.find('\x1b') == std::string::npos);
  for (const auto& [name, value] : ours) CHECK_THAT(warnings, Catch::Contains("hccl-diag: " + name + "="));
}
