#include "formats/capture/card_clock.hpp"

#include <catch2/catch.hpp>
#include <cmath>
#include <functional>
#include <random>

#include "job/period.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr Time host_epoch = 1'767'225'600 * second;
constexpr Time microsecond = 1000;

/// Events complete about every 3 ms for `length`, and are polled about every 5 ms. A poll sees only those that are
/// `lag` old. `card_of` gives the card's clock at a true time from 0. Returns the largest error of a converted time.
double largest_error(CardClock& clock, Time length, const std::function<std::uint64_t(Time)>& card_of, Time lag = 0) {
  std::mt19937_64 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  std::vector<Time> events;
  Time poll = 0;
  Time poll_before = 0;
  for (Time event = 10 * millisecond; event < length; event += millisecond + random() % (4 * millisecond)) {
    while (poll < event + lag) poll_before = std::exchange(poll, poll + 5 * millisecond + random() % 100'000);
    clock.add({.time = host_epoch + poll, .not_before = host_epoch + poll_before, .card_ns = card_of(event)});
    clock.add_launch(card_of(event), host_epoch + event - 8 * millisecond);
    events.push_back(event);
  }
  clock.fit();
  double largest = 0;
  for (const Time event : events) {
    const auto error = static_cast<std::int64_t>(clock.to_host(card_of(event)) - (host_epoch + event));
    largest = std::max(largest, std::abs(static_cast<double>(error)));
  }
  return largest;
}

TEST_CASE("a card's clock that keeps pace is only shifted, wherever it starts") {
  const std::uint64_t origin = GENERATE(std::uint64_t{0}, 86'400 * second, UINT64_MAX - second);
  CardClock clock;
  CHECK(largest_error(clock, 2 * second, [&](Time time) { return origin + time; }) < 50 * microsecond);
  CHECK(clock.to_host(origin + 1'900'000'123) - clock.to_host(origin + 100) == 1'900'000'023);
  CHECK(clock.to_host(origin + second) <= host_epoch + second);
}

TEST_CASE("a card's clock that drifts is followed") {
  const double rate = GENERATE(0.999, 1.00002, 1.01, 2.0);
  CardClock clock;
  const auto card_of = [&](Time time) { return static_cast<std::uint64_t>(static_cast<double>(time) * rate); };
  CHECK(largest_error(clock, 60 * second, card_of) < 100 * microsecond);
}

TEST_CASE("a card's clock whose rate changes is followed") {
  CardClock clock;
  const auto card_of = [](Time time) { return time < 300 * second ? time : time + (time - 300 * second) / 100'000; };
  CHECK(largest_error(clock, 600 * second, card_of) < 100 * microsecond);
}

TEST_CASE("a card that shows its events late does not get its durations stretched") {
  const Time length = GENERATE(100 * millisecond, 5 * second);
  CardClock clock;
  CHECK(largest_error(clock, length, std::identity(), millisecond) < 1500 * microsecond);
  CHECK(static_cast<double>(clock.to_host(60 * millisecond) - clock.to_host(50 * millisecond)) ==
        Approx(10 * millisecond).epsilon(1e-4));
}

}  // namespace
}  // namespace hccl_diag::collectives
