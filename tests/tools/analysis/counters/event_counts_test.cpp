#include <catch2/catch.hpp>

#include "analysis/counters/counter_totals.hpp"
#include "analysis/counters/counter_tracks.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr NameId cycles{1};
constexpr NameId misses{2};
constexpr NameId branches{3};
constexpr NameId no_counter{4};

/// Cycles run in every other 10 ms, at 1 and later 3 per ms. Misses never run, and branches cannot be counted.
Job job_with_counters() {
  RankRecord rank{.names = {{cycles, "cycles"}, {misses, "misses"}, {branches, "branches"}, {no_counter, "no <PMU>"}}};
  const std::array<std::uint64_t, 3> readings[] = {{0, 0, 0}, {10, 0, 0}, {20, 10, 10}, {50, 10, 10}, {60, 20, 40}};
  for (const auto& [enabled, running, count] : readings) {
    const Time time = second + enabled * millisecond;
    rank.samples.threads.push_back({.time = time, .cpu_ns = enabled * millisecond});
    rank.samples.counters.push_back({time, count, enabled * millisecond, running * millisecond, 0, cycles, {}, 1, 0});
    rank.samples.counters.push_back({time, 0, enabled * millisecond, 0, 0, misses, {}, 2, 1});
    rank.samples.counters.push_back({time, 0, 0, 0, 0, branches, no_counter, 3, 2, CounterState::unavailable});
  }
  return {.ranks = {rank}};
}

TEST_CASE("each stretch of a multiplexed event is scaled by itself") {
  const EventCount event = count_events(job_with_counters().ranks[0]).at(0);
  CHECK(event.estimate() == 20 * 1 + 40 * 3);
  CHECK(event.coverage() == Approx(1.0 / 3));
}

TEST_CASE("tables give a scaled value its coverage, and show nothing unknown as 0") {
  const std::vector<CounterTotals> totals = total_counters(job_with_counters());
  const Table events = event_table(totals);
  const auto cell = [&](std::size_t row, std::size_t column) { return events.rows().at(row).at(column).text; };
  CHECK((cell(0, 3) == "140" && cell(0, 4) == "33.3%" && cell(0, 5) == "scaled from 40"));
  CHECK((cell(1, 3) == "not counted" && cell(1, 5) == "its group never had a turn"));
  CHECK((cell(2, 3) == "unavailable" && cell(2, 5) == "no <PMU>"));
  CHECK(usage_table(totals).rows().at(0).at(5).text == "unavailable");
}

TEST_CASE("a page has a section on counters only if there are any") {
  HtmlPage page("");
  add_counters_section(page, total_counters(Job{.ranks = {{}}}));
  CHECK_THAT(page.html(), !Catch::Contains("Host counters"));
  add_counters_section(page, total_counters(job_with_counters()));
  CHECK_THAT(page.html(), Catch::Contains("Host counters") && Catch::Contains("no &lt;PMU&gt;"));
}

TEST_CASE("a trace has a curve for what was counted, and a note for what was not") {
  StringSink out;
  TraceWriter trace(out);
  const Job job = job_with_counters();
  draw_counter_tracks(trace, job.ranks[0], {1, 1, [](Time time) { return static_cast<std::int64_t>(time - second); }});
  trace.finish();

  const std::string text = out.take();
  CHECK_THAT(text, Catch::Contains("cycles/s (33.3% coverage)") && Catch::Contains("\"scaled\":3000"));
  CHECK_THAT(text, Catch::Contains("misses: not counted") && Catch::Contains("branches: unavailable"));
  CHECK_THAT(text, !Catch::Contains("misses/s") && !Catch::Contains("page faults"));
}

}  // namespace
}  // namespace hccl_diag::collectives
