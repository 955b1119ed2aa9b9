#include <catch2/catch.hpp>
#include <map>
#include <set>
#include <vector>

#include "adapters/hccl/completion/event_pool.hpp"
#include "adapters/hccl/completion/poller.hpp"

using namespace hccl_diag;
using namespace hccl_diag::completion;

namespace {

void* pointer(std::uintptr_t number) { return reinterpret_cast<void*>(number); }

struct Events {
  std::uintptr_t made = 0;
  std::set<Event> alive;
  std::set<Event> complete;
  std::set<Event> broken;
  std::size_t queries = 0;
  bool refuses = false;
} events;

EventRuntime fresh_runtime() {
  events = {};
  return {.create =
              [](Event* event, std::uint32_t) {
                if (events.refuses) return 1;
                events.alive.insert(*event = pointer(++events.made));
                return 0;
              },
          .query =
              [](Event event, std::uint32_t* is_complete) {
                ++events.queries;
                *is_complete = events.complete.contains(event) ? 1 : 0;
                return events.broken.contains(event) ? 1 : 0;
              },
          .destroy = [](Event event) { return events.alive.erase(event) == 1 ? 0 : 1; }};
}

Watch borrow(EventPool& pool, std::uintptr_t comm, bool is_point_to_point = false) {
  Watch op{.comm = pointer(comm)};
  pool.lend(op, is_point_to_point);
  return op;
}

struct Polled {
  void watch(HcclDiagToken token, std::uintptr_t stream) {
    poller.on(Watch{.comm = pointer(1), .token = token, .stream = pointer(stream), .event = pointer(token)});
  }

  std::map<HcclDiagToken, HcclDiagOutcome> ended;
  std::vector<HcclDiagToken> freed;
  runtime::TimePoint now = runtime::TimePoint() + std::chrono::hours(1);
  Poller poller{fresh_runtime(),
                {.end_op = [this](const Watch& op, HcclDiagOutcome outcome) { ended[op.token] = outcome; },
                 .free_event = [this](const Watch& op) { freed.push_back(op.token); }}};
};

}  // namespace

TEST_CASE("an event that comes back is lent again") {
  EventPool pool(fresh_runtime(), 1);
  for (int op = 0; op < 1000; ++op) pool.take_back(borrow(pool, 1));
  CHECK(events.made == 1);
}

TEST_CASE("many communicators together stay within the bound") {
  EventPool pool(fresh_runtime(), 1);
  for (std::uintptr_t op = 0; op < 5000; ++op) borrow(pool, 1 + op % 100);
  CHECK(events.made == EventPool::most_in_all);
}

TEST_CASE("sends do not shift which collectives are followed") {
  EventPool pool(fresh_runtime(), 2);
  CHECK(borrow(pool, 1).event != nullptr);
  borrow(pool, 1, true);
  CHECK(borrow(pool, 1).event == nullptr);
  CHECK(borrow(pool, 1).event != nullptr);
}

TEST_CASE("an op goes unfollowed when the runtime has no more events") {
  EventPool pool(fresh_runtime(), 1);
  events.refuses = true;
  CHECK(borrow(pool, 1).event == nullptr);
}

TEST_CASE("a late event of a released communicator is not lent to the next at its address") {
  EventPool pool(fresh_runtime(), 1);
  const Watch late = borrow(pool, 1);
  pool.release(late.comm);
  const Watch next = borrow(pool, 1);
  pool.take_back(late);
  CHECK(events.alive == std::set{next.event});
}

TEST_CASE_METHOD(Polled, "a stalled stream costs one query a poll and holds up no other") {
  for (HcclDiagToken token = 1; token <= 10; ++token) watch(token, 1);
  watch(11, 2);
  events.complete = {pointer(11)};
  CHECK(poller.tick(now) == now + Poller::interval);
  CHECK(events.queries == 2);
  CHECK(freed == std::vector<HcclDiagToken>{11});

  poller.tick(now + Poller::interval / 2);
  CHECK(events.queries == 2);
}

TEST_CASE_METHOD(Polled, "an op whose event cannot be queried is released, and then the poller sleeps") {
  watch(1, 1);
  watch(2, 1);
  events.broken = {pointer(1)};
  events.complete = {pointer(2)};
  CHECK(poller.tick(now) == runtime::never);
  CHECK(ended == decltype(ended){{1, HCCL_DIAG_RELEASED}, {2, HCCL_DIAG_SEEN_COMPLETE}});
}

TEST_CASE_METHOD(Polled, "after the last poll the runtime is left alone, and unfinished ops stay open") {
  watch(1, 1);
  poller.on(Release());
  watch(2, 1);
  CHECK(poller.tick(now) == runtime::never);
  CHECK(events.queries == 1);
  CHECK(ended.empty());
}
