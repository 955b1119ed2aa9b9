// None of these lets the pipeline settle before a START or a STOP.
#include <atomic>
#include <catch2/catch.hpp>
#include <thread>

#include "tests/src/api/job.hpp"

using namespace hccl_diag;
using namespace hccl_diag::test;
using bench::StandardOps;

namespace {

std::map<std::string, std::string> any_threading() {
  return GENERATE(std::map<std::string, std::string>{{"HCCL_DIAG_ON_FULL", "block"}},
                  std::map<std::string, std::string>{{"HCCL_DIAG_ON_FULL", "block"},
                                                     {"HCCL_DIAG_COLLECTOR_THREADS", "2"},
                                                     {"HCCL_DIAG_TRACKER_THREADS", "2"},
                                                     {"HCCL_DIAG_REPORTER_THREADS", "1"}});
}

/// Threads that each issue standard ops on a device of their own.
class BusyCallers {
 public:
  explicit BusyCallers(std::uint32_t count) {
    for (std::uint32_t device = 0; device < count; ++device) {
      threads_.emplace_back([this, device](const std::stop_token& stop) {
        for (StandardOps comm("busy_" + std::to_string(device), device); !stop.stop_requested(); ++ops_) {
          comm.issue();
          std::this_thread::yield();
        }
      });
    }
    await([&] { return ops_ > 10 * count; });
  }

 private:
  std::atomic<std::uint64_t> ops_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace

TEST_CASE("STOP returns when all before it is reported, and START judges no earlier call") {
  Job(
      [] {
        StandardOps first("first", 0);
        StandardOps second("second", 64);
        for (std::uint64_t cycle = 1; cycle <= 20; ++cycle) {
          for (int op = 0; op < 50; ++op) first.issue();
          stand_in::start();
          for (int op = 0; op < 50; ++op) (op % 2 == 0 ? first : second).issue();
          stand_in::stop();
          REQUIRE(stand_in::records_accepted() == cycle * 50 * StandardOps::records_per_op);
        }
      },
      any_threading())
      .expect_success();
}

TEST_CASE("START replays a whole graph before any record of another thread's new ops") {
  Job(
      [] {
        static std::uint64_t replayed = 0;
        static std::atomic<std::uint64_t> replayed_before_first_live = 0;
        stand_in::set_sink([](profapi::Aging aging, const void*, std::uint32_t size) {
          if (size != sizeof(profapi::ApiRecord)) return 0;
          if (aging == profapi::Aging::kept) ++replayed;
          if (aging == profapi::Aging::ages && replayed_before_first_live == 0)
            replayed_before_first_live = replayed + 1;
          return 0;
        });
        const BusyCallers busy(2);
        StandardOps graph("graph", 9, true);
        for (int op = 0; op < 300; ++op) graph.issue();
        stand_in::start();
        await([] { return replayed_before_first_live != 0; });
        REQUIRE(replayed_before_first_live - 1 == 300 * (StandardOps::tasks_per_op + 1));
      },
      any_threading())
      .expect_success();
}

TEST_CASE("in 1,000 START and STOP cycles under load, nothing is reported after STOP and nothing is lost") {
  Job(
      [] {
        static std::atomic<bool> is_stopped = true;
        stand_in::set_sink([](profapi::Aging, const void*, std::uint32_t) { return is_stopped ? 1 : 0; });
        StandardOps own("own");
        const BusyCallers busy(2);
        for (int cycle = 0; cycle < 1000; ++cycle) {
          is_stopped = false;
          stand_in::start();
          own.issue();
          stand_in::stop();
          is_stopped = true;
        }
        const HcclDiagLoss loss = bench::current_loss();
        REQUIRE(stand_in::records_accepted() >= 1000 * StandardOps::records_per_op);
        REQUIRE(loss.refused_records + loss.dropped_calls + loss.abandoned_messages == 0);
      },
      {{"HCCL_DIAG_OUTPUT", ""}, {"HCCL_DIAG_ON_FULL", "block"}, {"HCCL_DIAG_LANE_CAPACITY", "256"}})
      .expect_success();
}

TEST_CASE("a START that arrives on a foreign thread during set-up takes effect") {
  static std::thread starter;
  static bool ends_before_set_up;
  ends_before_set_up = GENERATE(false, true);
  Job([] {
    stand_in::on_registration([] {
      starter = std::thread([] { stand_in::start(); });
      if (ends_before_set_up) starter.join();
      return 0;
    });
    StandardOps comm("world");
    if (!ends_before_set_up) starter.join();
    comm.issue();
    stand_in::stop();
    REQUIRE(stand_in::records_accepted() == StandardOps::records_per_op);
  }).expect_success();
}

TEST_CASE("STARTs and STOPs from several threads at once lose nothing, and leave the profiler usable") {
  Job([] {
    StandardOps comm("world");
    const auto cycle = [] {
      for (int round = 0; round < 50; ++round) {
        stand_in::start();
        stand_in::stop();
      }
    };
    std::jthread other(cycle);
    cycle();
    other.join();
    stand_in::start();
    comm.issue();
    stand_in::stop();
    REQUIRE(stand_in::records_accepted() == StandardOps::records_per_op);
  }).expect_success();
}

TEST_CASE("a STOP from inside a report lets no further record through, and a later START works") {
  Job([] {
    static std::atomic<bool> has_stopped = false;
    stand_in::set_sink([](profapi::Aging, const void*, std::uint32_t) {
      if (!has_stopped.exchange(true)) stand_in::stop();
      return 0;
    });
    StandardOps comm("world");
    stand_in::start();
    comm.issue();
    REQUIRE(hccl_diag_flush() == HCCL_SUCCESS);
    REQUIRE(stand_in::records_accepted() == 1);
    stand_in::start();
    comm.issue();
    stand_in::stop();
    REQUIRE(stand_in::records_accepted() == 1 + StandardOps::records_per_op);
  }).expect_success();
}
