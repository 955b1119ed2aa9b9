#include "actors/sampler.hpp"

#include <unistd.h>

#include <catch2/catch.hpp>

namespace hccl_diag::actors {
namespace {

using namespace std::chrono_literals;

/// A sampler of this thread, with a period of 20 ms, whose time the test moves.
struct SamplerRig {
  std::vector<ReporterMessage> sent() {
    std::vector<ReporterMessage> messages;
    for (ReporterMessage message; reporter.try_receive(message);) messages.push_back(std::move(message));
    return messages;
  }

  const ActiveThreads this_thread{{static_cast<ThreadId>(gettid())}};
  const runtime::TimePoint start = runtime::TimePoint() + 1h;
  NameTable names;
  runtime::Mailbox<ReporterMessage> reporter{reporter_capacity};
  Sampler sampler{counters::ThreadSet({}, names, [] { return Time{1}; }), ReporterHandle(reporter)};
};

TEST_CASE_METHOD(SamplerRig, "the sampler sleeps until a thread has issued an op") {
  CHECK(sampler.tick(start) == runtime::never);
  CHECK(sent().empty());

  sampler.on(this_thread);
  CHECK(sampler.tick(start + 7ms) == start + 20ms);
  CHECK(std::get<Samples>(sent().at(0)).threads.at(0).thread == this_thread.threads[0]);
}

TEST_CASE_METHOD(SamplerRig, "a busy job is sampled once a period, however often its ops wake the sampler") {
  for (auto now = start; now < start + 1s; now += 10ms) {
    sampler.on(this_thread);
    CHECK((sampler.tick(now) - start) % 20ms == 0ms);
  }
  CHECK(sent().size() == 50);
}

TEST_CASE_METHOD(SamplerRig, "sampling stops soon after the last op") {
  sampler.on(this_thread);
  runtime::TimePoint now = start;
  for (runtime::TimePoint next = now; next != runtime::never && now < start + 1s; next = sampler.tick(now)) now = next;
  CHECK(now - start == Sampler::idle_after);
  CHECK(sent().size() == 10);
}

TEST_CASE_METHOD(SamplerRig, "the last sample reaches the reporter before the acknowledgement") {
  sampler.on(this_thread);
  sampler.on(Acknowledge{7});
  const std::vector<ReporterMessage> messages = sent();
  REQUIRE(messages.size() == 2);
  CHECK(std::holds_alternative<Samples>(messages[0]));
  CHECK(std::get<Acknowledge>(messages[1]).request == 7);
}

TEST_CASE("the spotter names each thread that began an op once") {
  runtime::Mailbox<SamplerMessage> inbox(sampler_capacity);
  ThreadSpotter spotter{SamplerHandle(inbox)};
  const Event events[] = {Op{.thread = 5}, OpMark{.thread = 6}, Op{.thread = 7}, Op{.thread = 5}};
  spotter.deliver({.events = events});
  spotter.flush();
  spotter.flush();

  SamplerMessage message;
  REQUIRE(inbox.try_receive(message));
  CHECK(std::get<ActiveThreads>(message).threads == ActiveThreads{{5, 7}}.threads);
  CHECK_FALSE(inbox.try_receive(message));
}

}  // namespace
}  // namespace hccl_diag::actors
