#include "actors/cards/poller.hpp"

#include <catch2/catch.hpp>
#include <map>
#include <string_view>
#include <vector>

using namespace hccl_diag;
using namespace hccl_diag::cards;

namespace {

void* pointer(std::uintptr_t number) { return reinterpret_cast<void*>(number); }

/// A runtime whose streams move only when told. An event is complete once its stream has passed its place, and its
/// time is that place in milliseconds.
struct FakeCard {
  struct Place {
    Stream stream = nullptr;
    std::uint64_t number = 0;
  };
  std::uintptr_t made = 0;
  std::map<CardEvent, Place> events;
  std::map<Stream, std::uint64_t> recorded;
  std::map<Stream, std::uint64_t> passed;
  std::size_t queries = 0;
  std::uint32_t flags = 0;
  std::int32_t create_error = 0;
  std::int32_t record_error = 0;
  std::int32_t query_error = 0;
} card;

EventRuntime fresh_runtime() {
  card = {};
  return {.create =
              [](CardEvent* event, std::uint32_t flags) {
                card.flags = flags;
                if (card.create_error == 0) card.events[*event = pointer(++card.made)];
                return card.create_error;
              },
          .record =
              [](CardEvent event, Stream stream) {
                if (card.record_error == 0) card.events.at(event) = {stream, ++card.recorded[stream]};
                return card.record_error;
              },
          .query =
              [](CardEvent event, std::uint32_t* is_complete) {
                ++card.queries;
                *is_complete = card.events.at(event).number <= card.passed[card.events.at(event).stream] ? 1 : 0;
                return card.query_error;
              },
          .destroy = [](CardEvent event) { return card.events.erase(event) == 1 ? 0 : 1; },
          .timestamp =
              [](CardEvent event, std::uint64_t* microseconds) {
                *microseconds = 1000 * card.events.at(event).number;
                return 0;
              },
          .elapsed =
              [](float* milliseconds, CardEvent start, CardEvent end) {
                *milliseconds = static_cast<float>(card.events.at(end).number - card.events.at(start).number);
                return 0;
              }};
}

struct Polled {
  explicit Polled(const EventRuntime& given = fresh_runtime()) : runtime(given) {}

  void launch(std::uint64_t token, std::uintptr_t stream = 1, std::uintptr_t comm = 1) {
    Watch watch{.op = {pointer(comm), token}, .stage = CardStage::arrived};
    if (queues.record(pointer(comm), pointer(stream), watch).is_spare) watch.use = Watch::Use::spare;
    watch.stage = CardStage::ended;
    queues.record(pointer(comm), pointer(stream), watch);
  }
  void finish_stream(std::uintptr_t stream = 1) { card.passed[pointer(stream)] = card.recorded[pointer(stream)]; }
  runtime::TimePoint poll() { return poller.tick(now += Poller::interval); }

  using Seen = std::map<std::uint64_t, CardTime>;
  Seen arrivals;
  Seen ends;
  std::vector<std::uint64_t> released;
  std::map<CardNoteKind, std::int32_t> notes;
  Time ticks = 0;
  runtime::TimePoint now = runtime::TimePoint() + std::chrono::hours(1);

  EventRuntime runtime;
  StreamQueues queues{runtime};
  std::atomic<bool> is_parked = false;
  Poller poller{runtime,
                queues,
                is_parked,
                {.now = [this] { return ++ticks; },
                 .report =
                     [this](const FollowedOp& op, const CardTime& time) {
                       (time.stage == CardStage::arrived ? arrivals : ends)[op.token] = time;
                     },
                 .release = [this](const FollowedOp& op) { released.push_back(op.token); },
                 .note = [this](void*, CardNoteKind kind, std::int32_t code) { notes[kind] = code; },
                 .after_poll = [] {}}};
};

}  // namespace

TEST_CASE_METHOD(Polled, "an arrival is reported while its op has not ended, and both have the card's times") {
  launch(1);
  poll();
  CHECK(arrivals.empty());
  const Time first_poll = ticks;

  card.passed[pointer(1)] = 1;
  poll();
  CHECK((arrivals.at(1).card_ns == 1'000'000 && arrivals.at(1).not_before == first_poll && ends.empty()));

  finish_stream();
  poll();
  CHECK((ends.at(1).card_ns == 2'000'000 && ends.at(1).clock == arrivals.at(1).clock && ends.at(1).clock != 0));
  CHECK(card.flags == (0x2 | 0x8));
}

TEST_CASE_METHOD(Polled, "the ops of a batch share its events and their times") {
  queues.record(pointer(1), pointer(1),
                {.op = {pointer(1), 1}, .more_ops = {{pointer(1), 2}}, .stage = CardStage::ended});
  finish_stream();
  poll();
  CHECK((card.made == 1 && ends.at(1) == ends.at(2)));
}

TEST_CASE_METHOD(Polled, "events that have completed are used again") {
  for (std::uint64_t token = 1; token <= 100; ++token) {
    launch(token);
    finish_stream();
    poll();
  }
  CHECK((card.made == 2 && ends.size() == 100));
}

TEST_CASE_METHOD(Polled, "a stalled stream costs one query a poll and holds up no other") {
  for (std::uint64_t token = 1; token <= 10; ++token) launch(token);
  launch(11, 2);
  finish_stream(2);
  const runtime::TimePoint next = poll();
  CHECK(next == now + Poller::interval);
  CHECK((card.queries == 3 && ends.size() == 1 && ends.contains(11)));

  poller.tick(now + Poller::interval / 2);
  CHECK(card.queries == 3);
}

TEST_CASE_METHOD(Polled, "when events run out, the newest op is still followed") {
  constexpr std::uint64_t followed = StreamQueue::most_events / 2;
  for (std::uint64_t token = 1; token <= followed + 3; ++token) launch(token);
  CHECK(card.made == StreamQueue::most_events + 2);
  finish_stream();
  poll();
  CHECK(released == std::vector{followed + 1, followed + 2});
  CHECK(ends.size() == followed + 1);
  CHECK((ends.at(followed).clock != 0 && ends.at(followed + 3).clock == 0 && arrivals.contains(followed + 3)));
}

TEST_CASE_METHOD(Polled, "many communicators together stay within the bound") {
  for (std::uint64_t token = 1; token <= StreamQueues::most_events_in_all / 2 + 10; ++token)
    launch(token, 1, 1 + token % 2);
  CHECK(card.made == StreamQueues::most_events_in_all + 4);
}

TEST_CASE_METHOD(Polled, "a failed query keeps its code, leaves the op unfinished, and is the last") {
  launch(1, 1);
  launch(2, 2);
  card.query_error = 507015;
  poll();
  poll();
  CHECK(notes == decltype(notes){{CardNoteKind::fault, 507015}});
  CHECK((card.queries == 1 && ends.empty() && released.empty() && queues.is_stopped()));
}

TEST_CASE_METHOD(Polled, "a probe finds the fault of a card that has no op outstanding") {
  launch(1);
  finish_stream();
  poller.on(Probe());
  CHECK(notes.empty());
  card.query_error = 507054;
  poller.on(Probe());
  CHECK(notes == decltype(notes){{CardNoteKind::fault, 507054}});
}

TEST_CASE_METHOD(Polled, "an event that got into a capture is no fault of the card") {
  launch(1);
  card.query_error = 107028;
  poll();
  CHECK(notes == decltype(notes){{CardNoteKind::stopped, 107028}});
  CHECK(released == std::vector<std::uint64_t>{1});
}

TEST_CASE_METHOD(Polled, "an event that could not be recorded stops the following, and tells only of a fault") {
  card.record_error = 507054;
  card.query_error = GENERATE(0, 507054);
  launch(1);
  poll();
  CHECK((queues.is_stopped() && arrivals.empty() && ends.empty()));
  CHECK(notes.contains(CardNoteKind::fault) == (card.query_error != 0));
}

TEST_CASE_METHOD(Polled, "an event that cannot be made stops the following") {
  card.create_error = 207007;
  CHECK(queues.record(pointer(1), pointer(1), {}).error == 207007);
  CHECK(queues.is_stopped());
}

TEST_CASE("without timestamps, each stream's times come from the distances of its events") {
  EventRuntime runtime = fresh_runtime();
  runtime.timestamp = nullptr;
  Polled polled(runtime);
  for (std::uint64_t token = 1; token <= 6; ++token) {
    polled.launch(token, 1 + token % 2);
    polled.finish_stream(1 + token % 2);
    polled.poll();
  }
  CHECK(polled.ends.at(5).card_ns - polled.arrivals.at(1).card_ns == 5'000'000);
  CHECK(polled.ends.at(5).clock == polled.arrivals.at(1).clock);
  CHECK(polled.ends.at(5).clock != polled.ends.at(6).clock);
  polled.poller.on(Release());
  CHECK(card.events.empty());
}

TEST_CASE("a runtime that tells no time is only polled, and that is noted") {
  EventRuntime runtime = fresh_runtime();
  runtime.timestamp = nullptr;
  runtime.elapsed = nullptr;
  Polled polled(runtime);
  polled.launch(1);
  polled.finish_stream();
  polled.poll();
  CHECK((polled.ends.at(1).clock == 0 && polled.notes.contains(CardNoteKind::no_timestamps) && card.flags == 0x2));
}

TEST_CASE_METHOD(Polled, "a release polls once more, and destroys the events of that communicator alone") {
  launch(1, 1, 1);
  finish_stream(1);
  launch(2, 1, 1);
  launch(3, 2, 2);
  poller.on(Release{.comm = pointer(1)});
  CHECK((ends.size() == 1 && released.empty() && card.events.size() == 2));
}

TEST_CASE_METHOD(Polled, "a queue that a caller held at its release is given up later, without the runtime") {
  launch(1);
  queues.for_each([](StreamQueue& queue) { queue.is_taken = true; });
  poller.on(Release());
  queues.for_each([](StreamQueue& queue) { queue.is_taken = false; });
  poll();
  CHECK((card.queries == 1 && card.events.size() == 2));

  launch(2);
  finish_stream();
  poll();
  CHECK((ends.size() == 1 && ends.contains(2)));
}

TEST_CASE_METHOD(Polled, "after the last poll the runtime is left alone, and unfinished ops stay open") {
  launch(1);
  poller.on(Release{.is_last = true});
  CHECK(poll() == runtime::never);
  CHECK((card.queries == 1 && ends.empty() && released.empty()));
}

TEST_CASE_METHOD(Polled, "an idle poller parks, but not before it has looked once more") {
  CHECK(poll() != runtime::never);
  REQUIRE(is_parked);
  if (GENERATE(false, true)) {
    launch(1);
    CHECK((poll() != runtime::never && !is_parked));
  } else {
    CHECK(poll() == runtime::never);
  }
}

TEST_CASE("a runtime without Ex events has its flagged ones used") {
  const EventRuntime runtime = EventRuntime::bind(
      [](const char* name) { return std::string_view(name) == "aclrtCreateEventWithFlag" ? pointer(7) : nullptr; });
  CHECK((reinterpret_cast<void*>(runtime.create) == pointer(7) && !runtime.has_events()));
}

TEST_CASE("the poller leaves a launcher's cores, unless those are all that there are") {
  const auto cores = [](std::initializer_list<std::size_t> numbers) {
    cpu_set_t set{};
    for (const std::size_t number : numbers) CPU_SET(number, &set);
    return set;
  };
  const auto same = [](cpu_set_t a, cpu_set_t b) { return CPU_EQUAL(&a, &b) != 0; };
  CHECK(same(cores_beside(cores({0, 1, 2}), cores({1, 5})), cores({0, 2})));
  CHECK(same(cores_beside(cores({0, 1}), cores({0, 1})), cores({0, 1})));
}
