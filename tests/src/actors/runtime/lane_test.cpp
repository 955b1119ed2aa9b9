#include "actors/runtime/lane.hpp"

#include <catch2/catch.hpp>

#include "actors/runtime/message_set.hpp"
#include "actors/runtime/sweeper.hpp"

namespace {

using namespace hccl_diag::runtime;
using Numbers = MessageSet<int, double>;

struct CountingSleeper : Doorbell::Sleeper {
  explicit CountingSleeper(int& count) : wakes(count) {}
  void wake() override { ++wakes; }
  int& wakes;
};

/// One open lane, and a collector that the test turns by hand.
struct OpenLane {
  explicit OpenLane(std::size_t capacity = 8192) : intake({.lane_capacity = capacity, .on_full = OnFull::drop}) {
    lane.open(intake, std::make_shared<int>(7));
  }

  bool post(int number, std::string_view payload = {}) {
    Lane::Hold hold = lane.hold(Numbers::slots_for(payload.size()));
    if (!hold.has_room()) return lane.count_drop() == 0;
    Numbers::post(hold, number, payload);
    return true;
  }

  std::vector<LaneBatch> sweep() {
    std::vector<LaneBatch> batches;
    for (sweeper.begin_sweep(); sweeper.has_more();) sweeper.fill(batches.emplace_back());
    for (const LaneBatch& batch : batches) {
      Numbers::for_each(batch.slots, [&](auto number, std::string_view payload) {
        numbers.push_back(static_cast<int>(number));
        payloads.emplace_back(payload);
      });
    }
    pause = sweeper.end_sweep();
    return batches;
  }

  void sweep_until_parked() {
    for (int sweeps = 0; sweeps == 0 || (pause && sweeps < 100); ++sweeps) sweep();
  }

  Intake intake;
  Lane lane;
  Sweeper sweeper{intake, 0};
  std::optional<Duration> pause;
  std::vector<int> numbers;
  std::vector<std::string> payloads;
};

}  // namespace

TEST_CASE("a lane takes exactly its capacity, wherever in a block it starts") {
  const int capacity = GENERATE(1, 1000, 1024, 8192);
  OpenLane open(static_cast<std::size_t>(capacity));
  std::vector<int> expected;
  for (const int lead : {0, 1, 700, 1023}) {
    for (int number = 0; number < std::min(lead, capacity); ++number) open.post(expected.emplace_back(number));
    open.sweep();
    for (int number = 0; number < capacity; ++number) open.post(expected.emplace_back(number));
    CHECK_FALSE(open.post(-1));
    open.sweep();
  }
  CHECK(open.numbers == expected);
}

TEST_CASE("a payload arrives whole, also across the end of a batch") {
  const std::size_t size = GENERATE(1, 62, 63, 124, 20000);
  std::string payload(size, '\0');
  for (std::size_t index = 0; index < size; ++index) payload[index] = static_cast<char>(index * 7);
  OpenLane open;
  for (std::size_t filler = 1; filler < Sweeper::batch_slots; ++filler) open.post(0);
  open.post(1, payload);
  open.post(2);
  open.sweep();
  REQUIRE(open.numbers.size() == Sweeper::batch_slots + 1);
  CHECK(open.payloads[Sweeper::batch_slots - 1] == payload);
  CHECK(open.numbers.back() == 2);
}

TEST_CASE("a message that does not fit is dropped whole, and the drop is told") {
  OpenLane open(4);
  open.post(1);
  CHECK_FALSE(open.post(2, std::string(3 * 62, 'x')));
  open.post(3);
  CHECK(open.sweep().back().dropped == 1);
  CHECK(open.numbers == std::vector{1, 3});
}

TEST_CASE("opening and closing are told though the lane is full, and then it can be reused") {
  OpenLane open(2);
  for (int number = 0; number < 3; ++number) open.post(number);
  {
    Lane::Hold last = open.lane.hold_to_close();
    REQUIRE(last.has_room());
    Numbers::post(last, 9);
  }
  open.lane.close();
  CHECK_FALSE(open.lane.is_idle());

  const std::vector<LaneBatch> batches = open.sweep();
  CHECK((batches.size() == 1 && batches[0].opened && batches[0].closed));
  CHECK(open.numbers == std::vector{0, 1, 9});
  REQUIRE(open.lane.is_idle());

  open.lane.open(open.intake, std::make_shared<int>(8));
  const LaneBatch reopened = open.sweep().at(0);
  CHECK(*std::static_pointer_cast<const int>(reopened.source) == 8);
  CHECK((reopened.opened && !reopened.closed && reopened.dropped == 0));
}

TEST_CASE("a sweep ends though callers keep posting") {
  OpenLane open;
  for (int number = 0; number < 600; ++number) open.post(number);
  int batches = 0;
  LaneBatch batch;
  for (open.sweeper.begin_sweep(); open.sweeper.has_more(); ++batches) {
    open.sweeper.fill(batch);
    for (int number = 0; number < 300; ++number) open.post(number);
  }
  CHECK(batches == 3);
}

TEST_CASE("the fuller a lane was, the sooner the next sweep") {
  OpenLane open;
  const auto pause_after = [&](int messages) {
    while (messages-- != 0) open.post(0);
    open.sweep();
    return open.pause.value();
  };
  CHECK(pause_after(10) == open.intake.options().tick);
  CHECK(pause_after(1024) == open.intake.options().tick);
  const TimePoint beat(100 * open.intake.options().tick);
  const TimePoint now = beat - std::chrono::milliseconds(3);
  CHECK(open.sweeper.end_of_pause(now) == beat);
  CHECK(pause_after(4096) == open.intake.options().tick / 4);
  CHECK(open.sweeper.end_of_pause(now) == now + *open.pause);
  CHECK(pause_after(512) == open.intake.options().tick / 2);
  CHECK(pause_after(5000) == Duration::zero());
  CHECK(pause_after(2000) == std::chrono::milliseconds(1));
}

TEST_CASE("only the first call after the collector has parked rings its bell") {
  OpenLane open;
  int wakes = 0;
  const auto post_to_sleeping_collector = [&] {
    open.sweeper.doorbell().answer();
    open.sweeper.doorbell().sleep(std::make_unique<CountingSleeper>(wakes));
    open.post(1);
  };
  open.sweep_until_parked();
  REQUIRE_FALSE(open.pause);
  post_to_sleeping_collector();
  CHECK(wakes == 1);
  post_to_sleeping_collector();
  CHECK(wakes == 1);
}

TEST_CASE("a burst wakes the collector when a quarter of the lane is left, and not before") {
  OpenLane open(1000);
  int wakes = 0;
  for (int burst = 1; burst <= 2; ++burst) {
    open.sweep();
    open.sweeper.doorbell().sleep(std::make_unique<CountingSleeper>(wakes));
    for (int number = 0; number < 750; ++number) open.post(number);
    CHECK(wakes == burst - 1);
    open.post(750);
    CHECK(wakes == burst);
  }
}

TEST_CASE("the collector takes no slot that a caller is still filling in") {
  OpenLane open;
  open.post(1);
  {
    Lane::Hold hold = open.lane.hold(1);
    Slot& slot = hold.emplace_back();
    open.sweep();
    CHECK(open.numbers == std::vector{1});
    Numbers::emplace<int>(slot) = 2;
  }
  open.sweep();
  CHECK(open.numbers == std::vector{1, 2});
}

TEST_CASE("the collector does not park while a caller holds a lane") {
  OpenLane open;
  const Lane::Hold hold = open.lane.hold(1);
  open.sweep_until_parked();
  CHECK(open.pause);
}

TEST_CASE("a ring that comes before the sleep is not missed") {
  Doorbell doorbell;
  int wakes = 0;
  doorbell.answer();
  doorbell.ring();
  doorbell.sleep(std::make_unique<CountingSleeper>(wakes));
  CHECK(wakes == 1);
}
