// The sources on the real kernel. Each test samples its own thread, between pieces of work of a known size.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <map>
#include <thread>

#include "counters/scaling.hpp"
#include "counters/thread_set.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::counters {
namespace {

ThreadId own_thread() { return static_cast<ThreadId>(gettid()); }

/// A sanitizer would fault in its own shadow pages too, at each store and in its wrapper of mmap.
[[gnu::no_sanitize_thread, gnu::no_sanitize_address]] void touch_pages(std::size_t count) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* pages = reinterpret_cast<void*>(
      syscall(SYS_mmap, nullptr, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L));
  madvise(pages, count * page, MADV_NOHUGEPAGE);
  for (std::size_t index = 0; index < count; ++index) static_cast<volatile char*>(pages)[index * page] = 1;
  syscall(SYS_munmap, pages, count * page);
}

struct Counted {
  CounterSample last;
  std::string reason;

  double coverage() const { return static_cast<double>(last.running_ns) / static_cast<double>(last.enabled_ns); }
  double estimate() const { return static_cast<double>(scaled(last.count, last.enabled_ns, last.running_ns).value()); }
};

/// The totals by name after 60 rounds of 200 page faults.
std::map<std::string, Counted> count_faults(std::string_view list, std::optional<std::uint32_t> slots = {}) {
  NameTable names;
  ThreadSet threads({.groups = parse_groups(list), .slots = slots}, names, [] { return Time{1}; });
  threads.note_active(own_thread());
  std::map<std::string, Counted> totals;
  for (int round = 0; round <= 60; ++round, touch_pages(200)) {
    for (const CounterSample& sample : threads.sample().counters) {
      totals[std::string(names.text(sample.name))] = {sample, std::string(names.text(sample.reason))};
    }
  }
  return totals;
}

bool has_perf() {
  const std::string refusal = PerfGroup(parse_groups("faults:u")[0], own_thread()).why_unavailable();
  if (!refusal.empty()) WARN("SKIPPED: " << refusal);
  return refusal.empty();
}

TEST_CASE("a thread's figures follow what it does, whatever it is called") {
  prctl(PR_SET_NAME, "a) 1 2 (b");
  ThreadSource source(own_thread());
  const ThreadSample before = source.read().value();
  touch_pages(3000);
  const ThreadSample after = source.read().value();

  CHECK(after.cpu_ns > before.cpu_ns);
  CHECK(after.minor_faults - before.minor_faults == Approx(3000).margin(1000));
  CHECK((after.has_faults && after.has_switches));
}

TEST_CASE("figures that the system lacks are missing with a reason, and never zero") {
  const test::TempDir tasks;
  test::write_file(tasks / std::to_string(own_thread()) / "schedstat", "0 0 0\n");
  test::write_file(tasks / std::to_string(own_thread()) / "status",
                   "Name:\tx\nvoluntary_ctxt_switches:\t7\nnonvoluntary_ctxt_switches:\t9\n");
  ThreadSource source(own_thread(), tasks.path());

  const ThreadSample sample = source.read().value();
  CHECK((!sample.has_run_queue && !sample.has_faults && sample.has_switches));
  CHECK((sample.voluntary_switches == 7 && sample.involuntary_switches == 9));
  REQUIRE(source.missing().size() == 2);
  CHECK_THAT(source.missing()[0].reason, Catch::Contains("No such file"));
}

TEST_CASE("a thread that has ended is forgotten") {
  NameTable names;
  ThreadSet threads({}, names, [] { return Time{1}; });
  std::jthread([&] {
    threads.note_active(own_thread());
    CHECK(threads.sample().threads.size() == 1);
  }).join();
  // The kernel lets a join return just before the thread is gone.
  for (int tries = 0; tries < 100'000 && !threads.empty(); ++tries, std::this_thread::yield()) threads.sample();
  CHECK(threads.empty());
}

TEST_CASE("without a budget every software event is counted all the time") {
  if (!has_perf()) return;
  const auto totals = count_faults("{faults:u,task-clock:u},minor-faults:u");
  CHECK(totals.at("faults:u").coverage() == 1);
  CHECK(totals.at("faults:u").estimate() == Approx(12'000).epsilon(0.2));
  CHECK(totals.at("minor-faults:u").coverage() == 1);
}

TEST_CASE("under a budget groups really take turns, and scaling recovers the total") {
  if (!has_perf()) return;
  const auto totals = count_faults("page-faults:uD,{faults:u,task-clock:u},{minor-faults:u,cpu-clock:u}", 3);
  const Counted& pinned = totals.at("page-faults:u");
  CHECK(pinned.coverage() == 1);
  for (const char* name : {"faults:u", "minor-faults:u"}) {
    CHECK(totals.at(name).last.count == Approx(pinned.estimate() / 2).epsilon(0.1));
    CHECK(totals.at(name).coverage() == Approx(0.5).margin(0.15));
    CHECK(totals.at(name).estimate() == Approx(pinned.estimate()).epsilon(0.3));
  }
}

TEST_CASE("what cannot be counted says why") {
  if (!has_perf()) return;
  const auto totals = count_faults("faults:uD,{task-clock,cpu-clock}:uD,{minor-faults,major-faults}:u,{cs,r1}:u", 2);
  CHECK(totals.at("task-clock:u").last.state == CounterState::error);
  CHECK_THAT(totals.at("task-clock:u").reason, Catch::Contains("no room"));
  CHECK((totals.at("minor-faults:u").last.enabled_ns > 0 && totals.at("minor-faults:u").last.running_ns == 0));
  CHECK(totals.at("r1:u").last.state == CounterState::unavailable);
  CHECK(totals.at("r1:u").reason == "its group needs cs: it never happens in user mode");
}

}  // namespace
}  // namespace hccl_diag::counters
