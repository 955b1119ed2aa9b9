#include "serving_recorder/actors/controller.hpp"

#include <catch2/catch.hpp>

#include "actors/runtime/sweeper.hpp"
#include "support/text.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::serving_recorder {
namespace {

using namespace std::chrono_literals;

/// A controller whose clock and collector the test drives.
class ControlBench {
 public:
  void write_config(int enable, std::string_view more = "") const {
    test::write_file(directory_ / "c.json",
                     text(R"({{"enable": {}, "prof_dir": "{}"{}}})", enable, directory_.path().string(), more));
  }

  bool records_at(runtime::Duration time) {
    controller_.on({std::make_shared<std::atomic<bool>>()});
    next_tick = controller_.tick(runtime::TimePoint(time)).time_since_epoch();
    return state.is_recording();
  }

  void collect() {
    runtime::LaneBatch batch;
    for (sweeper_.begin_sweep(); sweeper_.has_more();) sweeper_.fill(batch);
  }

  std::string config() const { return test::read_file(directory_ / "c.json"); }

  SharedState state;
  runtime::Duration next_tick{};

 private:
  static void unexpected(std::string_view message) { FAIL_CHECK(message); }

  test::TempDir directory_;
  runtime::Intake intake_{{}};
  runtime::Lane lane_;
  runtime::Sweeper sweeper_{intake_, 0};
  Controller controller_{
      state, intake_, lane_, directory_ / "c.json", {[](std::string_view) {}, unexpected, unexpected}};
};

TEST_CASE("the time limit counts from the start of the recording, and wakes the controller on time") {
  ControlBench bench;
  bench.write_config(0);
  CHECK_FALSE(bench.records_at(1s));
  bench.write_config(1, R"(, "timelimit": 60)");
  CHECK(bench.records_at(100s));
  CHECK(bench.records_at(159'990ms));
  CHECK(bench.next_tick == 160s);
  CHECK_FALSE(bench.records_at(160s));
  CHECK_THAT(bench.config(), Catch::StartsWith(R"({"enable": 0,)"));
}

TEST_CASE("the job's order holds until the file's switch changes") {
  ControlBench bench;
  bench.write_config(1);
  CHECK(bench.records_at(1s));
  bench.state.command = SharedState::Command::stop;
  CHECK_FALSE(bench.records_at(2s));
  bench.collect();
  bench.write_config(1, R"(, "domain": "A")");
  CHECK_FALSE(bench.records_at(3s));
  bench.write_config(0);
  CHECK_FALSE(bench.records_at(4s));
  bench.write_config(1);
  CHECK(bench.records_at(5s));
}

TEST_CASE("a recording starts only when the one before has left the lane") {
  ControlBench bench;
  for (const int enable : {1, 0}) {
    bench.write_config(enable);
    CHECK(bench.records_at(1s) == (enable == 1));
  }
  bench.write_config(1);
  CHECK_FALSE(bench.records_at(2s));
  bench.collect();
  CHECK(bench.records_at(3s));
}

}  // namespace
}  // namespace hccl_diag::serving_recorder
