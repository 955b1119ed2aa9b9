#include "analysis/counters/causes.hpp"

#include <catch2/catch.hpp>
#include <random>

namespace hccl_diag::collectives {
namespace {

// What a thread does, per nanosecond.
constexpr Usage computing{.cpu = 1};
constexpr Usage sleeping{.blocked = 1};
constexpr Usage queueing{.run_queue = 1};
constexpr Usage computing_in_a_crowd{.cpu = 0.3, .run_queue = 0.7};
constexpr Usage touching_pages{.cpu = 1, .system = 0.9, .minor_faults = 1 / 2e3};
constexpr Usage touching_huge_pages{.cpu = 1, .system = 0.95, .minor_faults = 1 / 1.5e5};
constexpr Usage paging_in{.blocked = 1, .major_faults = 1 / 5e6};

/// Generates a thread's gaps, and its samples every 20 ms.
class SimulatedThread {
 public:
  void spend(Time length, const Usage& rate) {
    for (const Time end = now_ + length; now_ < end;) {
      const Time step = std::min(end, next_sample_) - now_;
      total_.add(rate, static_cast<double>(step));
      now_ += step;
      if (now_ == next_sample_) sample();
    }
  }

  void call(Time length, const Usage& rate) {
    gaps_.push_back({{gap_begin_, now_}, id});
    spend(length, rate);
    gap_begin_ = now_;
  }

  GapUsage usage() const { return usage_in_gaps(gaps_, usage_by_thread(rank)); }

  static constexpr ThreadId id = 7;
  RankRecord rank;

 private:
  void sample() {
    const auto whole = [](double value) { return static_cast<std::uint64_t>(value); };
    rank.samples.threads.push_back({.time = now_,
                                    .cpu_ns = whole(total_.cpu),
                                    .system_ns = whole(total_.system / 1e7) * 10 * millisecond,
                                    .run_queue_ns = whole(total_.run_queue),
                                    .minor_faults = whole(total_.minor_faults),
                                    .major_faults = whole(total_.major_faults),
                                    .thread = id,
                                    .has_run_queue = true,
                                    .has_faults = true});
    next_sample_ += 20 * millisecond;
  }

  Time now_ = second;
  Time next_sample_ = now_;
  Time gap_begin_ = now_;
  Usage total_;
  std::vector<HostGap> gaps_;
};

struct Story {
  Usage delay;
  Time delay_length = 10 * millisecond;
  int every = 10;
  Usage work = computing;
  Usage waiting = computing;
};

/// Two ranks take 2,000 steps of about 3 ms, and one of them is delayed.
struct TwoRanks {
  explicit TwoRanks(const Story& story) {
    std::mt19937 random(1);
    std::uniform_int_distribution<Time> work(2 * millisecond, 4 * millisecond);
    for (int step = 1; step <= 2000; ++step) {
      const Time length = work(random);
      const Time delay = step % story.every == story.every / 2 ? story.delay_length : 0;
      late.spend(length, story.work);
      late.spend(delay, story.delay);
      late.call(millisecond / 10, story.waiting);
      punctual.spend(length, story.work);
      punctual.call(delay + millisecond / 10, story.waiting);
      cost += static_cast<double>(delay);
    }
  }

  Diagnosis diagnosis() const { return diagnose(late.usage(), punctual.usage(), cost); }

  SimulatedThread late;
  SimulatedThread punctual;
  double cost = 0;
};

TEST_CASE("the cause is found whatever the delays' length, and however the peers wait") {
  const auto [delay, cause] = GENERATE(table<Usage, std::string>({{queueing, "descheduled"},
                                                                  {touching_pages, "page-faulting"},
                                                                  {touching_huge_pages, "page-faulting"},
                                                                  {paging_in, "page-faulting"},
                                                                  {computing, "more host work"},
                                                                  {sleeping, "blocked"}}));
  const auto [length, every] = GENERATE(table<Time, int>({{5 * millisecond, 10}, {millisecond, 1}, {second, 2000}}));
  const Usage waiting = GENERATE(as<Usage>(), computing, sleeping);
  CAPTURE(length, waiting.cpu);

  const TwoRanks job({.delay = delay, .delay_length = length, .every = every, .waiting = waiting});
  const Diagnosis diagnosis = job.diagnosis();
  INFO(diagnosis.describe());
  CHECK(name_of(diagnosis.cause) == cause);
  CHECK(diagnosis.extra.time() == Approx(job.cost).epsilon(0.1));
}

TEST_CASE("on a crowded host, extra work is still extra work, though most of its time is spent in the queue") {
  const Usage crowded = computing_in_a_crowd;
  CHECK(TwoRanks({.delay = crowded, .work = crowded, .waiting = crowded}).diagnosis().cause == Cause::more_host_work);
  CHECK(TwoRanks({.delay = queueing, .work = crowded, .waiting = crowded}).diagnosis().cause == Cause::descheduled);
}

TEST_CASE("sleep that the totals prove is not taken for a wait for a CPU") {
  GapUsage late{.overall = {.cpu = 90e6, .run_queue = 520e6, .blocked = 290e6}};
  late.classes[6] = {.count = 50, .time = 130e6, .usage = {.run_queue = 105e6, .blocked = 25e6}};
  const GapUsage peers{.overall = {.cpu = 135e6, .run_queue = 585e6, .blocked = 180e6}};
  const Diagnosis diagnosis = diagnose(late, peers, 130e6);
  CHECK(diagnosis.cause == Cause::blocked);
  CHECK_FALSE(diagnosis.is_crowding());
}

TEST_CASE("sleep that the totals rule out is a wait for a CPU") {
  GapUsage late{.overall = {.cpu = 30e6, .run_queue = 263e6, .blocked = 147e6}};
  late.classes[6] = {.count = 80, .time = 190e6, .usage = {.run_queue = 10e6, .blocked = 180e6}};
  GapUsage peers{.overall = {.cpu = 30e6, .run_queue = 267e6, .blocked = 143e6}};
  peers.classes[6] = {.count = 80, .time = 152e6, .usage = {.run_queue = 7e6, .blocked = 145e6}};
  const Diagnosis diagnosis = diagnose(late, peers, 38e6);
  CHECK(diagnosis.cause == Cause::descheduled);
  CHECK(diagnosis.is_crowding());
}

TEST_CASE("an even mixture has no single cause") {
  const Diagnosis diagnosis = TwoRanks({.delay = {.cpu = 0.33, .run_queue = 0.33, .blocked = 0.34}}).diagnosis();
  CHECK(diagnosis.cause == Cause::unknown);
  CHECK_THAT(diagnosis.describe(), Catch::Contains("no single cause"));
}

TEST_CASE("without samples of the time in question, the cause is unknown") {
  TwoRanks job({.delay = sleeping, .delay_length = second, .every = 2000});
  job.late.rank.samples.threads.resize(50);
  CHECK(job.diagnosis().cause == Cause::unknown);
  CHECK_THAT(job.diagnosis().describe(), Catch::Contains("do not account"));

  job.late.rank.samples.threads.clear();
  CHECK_THAT(job.diagnosis().describe(), Catch::Contains("no samples"));
}

TEST_CASE("a wait for a CPU that the kernel adds late goes back to the windows in which it passed") {
  RankRecord rank;
  for (const auto& [time, cpu, queued] : {std::array<Time, 3>{100, 0, 0}, {200, 10, 0}, {300, 10, 0}, {400, 60, 200}}) {
    rank.samples.threads.push_back({.time = time, .cpu_ns = cpu, .run_queue_ns = queued, .has_run_queue = true});
  }
  const std::vector<UsageWindow> windows = usage_by_thread(rank).at(0).windows;
  CHECK((windows[0].usage.run_queue == 50 && windows[0].usage.blocked == 40));
  CHECK((windows[1].usage.run_queue == 100 && windows[2].usage.run_queue == 50));
}

TEST_CASE("without the run-queue wait, context switches say why a thread was off its CPU") {
  RankRecord rank;
  rank.samples.threads = {
      {.time = 100, .has_switches = true},
      {.time = 200, .cpu_ns = 20, .voluntary_switches = 1, .involuntary_switches = 3, .has_switches = true}};
  const Usage usage = usage_by_thread(rank).at(0).windows.at(0).usage;
  CHECK((usage.run_queue == 60 && usage.blocked == 20));
}

}  // namespace
}  // namespace hccl_diag::collectives
