#include "analysis/counters/counter_totals.hpp"

#include <algorithm>
#include <cmath>

#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

/// Keeps a page of 1,024 ranks small whatever was counted.
constexpr std::size_t most_event_rows = 8192;

void add_thread(CounterTotals& totals, const ThreadUsage& thread) {
  ++totals.threads;
  for (const UsageWindow& window : thread.windows) {
    totals.usage.add(window.usage);
    totals.switches += window.switches;
  }
  if (!thread.has_run_queue) totals.usage.run_queue = totals.usage.blocked = NAN;
  if (!thread.has_faults) totals.usage.minor_faults = totals.usage.major_faults = totals.usage.system = NAN;
  if (!thread.has_switches) totals.switches = NAN;
}

void add_event(std::vector<EventTotal>& totals, const EventCount& event) {
  auto total = std::ranges::find_if(
      totals, [&](const EventTotal& known) { return known.group == event.group && known.name == event.name; });
  const bool is_first = total == totals.end();
  if (is_first) total = totals.insert(total, {.name = event.name, .group = event.group});
  const std::optional<std::uint64_t> estimate = event.estimate();
  if (is_first || (estimate && !total->estimate)) {
    total->status = event.status();
    total->remark = event.remark();
  }
  total->enabled += event.total.enabled;
  total->running += event.total.running;
  if (!estimate) return;
  total->count += event.total.count;
  total->estimate = total->estimate.value_or(0) + *estimate;
}

Cell unless_unavailable(double value, Cell (*cell)(double)) { return std::isnan(value) ? "unavailable" : cell(value); }

Cell count_cell(double value) { return Cell::count(static_cast<std::uint64_t>(value)); }

}  // namespace

void CounterTotals::merge(const CounterTotals& later) {
  threads = std::max(threads, later.threads);
  usage.add(later.usage);
  switches += later.switches;
  for (const EventTotal& event : later.events) {
    const auto same = std::ranges::find_if(
        events, [&](const EventTotal& own) { return own.name == event.name && own.group == event.group; });
    if (same == events.end()) {
      events.push_back(event);
      continue;
    }
    if (event.estimate) same->estimate = same->estimate.value_or(0) + *event.estimate;
    for (const auto sum : {&EventTotal::count, &EventTotal::enabled, &EventTotal::running}) (*same).*sum += event.*sum;
  }
}

std::vector<CounterTotals> total_counters(const Job& job) {
  std::vector<CounterTotals> ranks;
  for (const RankRecord& rank : job.ranks) {
    CounterTotals totals{.rank = rank.rank};
    for (const auto& [id, thread] : usage_by_thread(rank)) add_thread(totals, thread);
    for (const EventCount& event : count_events(rank)) add_event(totals.events, event);
    if (totals.threads != 0 || !totals.events.empty()) ranks.push_back(std::move(totals));
  }
  return ranks;
}

Table usage_table(const std::vector<CounterTotals>& ranks) {
  Table table({"Rank", "Threads", "On a CPU", "Waiting for a CPU", "Blocked", "Minor faults", "Major faults",
               "Context switches"});
  for (const CounterTotals& rank : ranks) {
    if (rank.threads == 0) continue;
    const Usage& usage = rank.usage;
    table.add_row(
        {rank.rank, rank.threads, Cell::duration(usage.cpu), unless_unavailable(usage.run_queue, Cell::duration),
         unless_unavailable(usage.blocked, Cell::duration), unless_unavailable(usage.minor_faults, count_cell),
         unless_unavailable(usage.major_faults, count_cell), unless_unavailable(rank.switches, count_cell)});
  }
  return table;
}

Table event_table(const std::vector<CounterTotals>& ranks) {
  Table table({"Rank", "Group", "Event", "Value", "Coverage", "Remark"});
  for (const CounterTotals& rank : ranks) {
    for (const EventTotal& event : rank.events) {
      const bool scaled = event.estimate && event.running < event.enabled;
      table.add_row({rank.rank, event.group == 0 ? Cell("") : Cell(event.group), event.name,
                     event.estimate ? Cell::count(*event.estimate) : Cell(event.status),
                     event.estimate ? Cell::percent(event.coverage()) : Cell(""),
                     scaled && event.remark.empty() ? "scaled from " + format_count(event.count) : event.remark});
    }
  }
  return table;
}

void write_counters(JsonWriter& json, const std::vector<CounterTotals>& ranks) {
  json.begin_array("counters");
  for (const CounterTotals& rank : ranks) {
    const auto known = [&](double value) { return rank.threads == 0 ? NAN : value; };
    const auto in_ms = [&](double time) { return known(std::round(time / 1e3) / 1e3); };
    const Usage& usage = rank.usage;
    json.begin_object().member("rank", rank.rank).member("threads", rank.threads).member("cpu_ms", in_ms(usage.cpu));
    json.member("run_queue_ms", in_ms(usage.run_queue)).member("blocked_ms", in_ms(usage.blocked));
    json.member("minor_faults", known(usage.minor_faults)).member("major_faults", known(usage.major_faults));
    json.member("context_switches", known(rank.switches)).begin_array("events");
    for (const EventTotal& event : rank.events) {
      json.begin_object().member("name", event.name).member("group", event.group).member("status", event.status);
      json.member("value", event.estimate).member("coverage", event.estimate ? event.coverage() : NAN);
      json.member("raw", event.estimate ? std::optional(event.count) : std::nullopt);
      json.member("remark", event.remark).end_object();
    }
    json.end_array().end_object();
  }
  json.end_array();
}

void add_counters_section(HtmlPage& page, std::vector<CounterTotals> ranks) {
  std::size_t event_rows = 0;
  for (CounterTotals& rank : ranks) {
    event_rows += rank.events.size();
    if (event_rows > most_event_rows) rank.events.clear();
  }
  if (ranks.empty()) return;
  page.section("Host counters");
  page.note("Of the threads that issue ops, in those ops too: a thread that spins while it waits is on a CPU.");
  page.table(usage_table(ranks), "thread-usage");
  if (event_rows == 0) return;
  page.subheading("Counter groups");
  page.note(
      "Coverage is the part of the threads' CPU time in which an event had a slot. Below 100%, its value is scaled.");
  page.table(event_table(ranks), "counter-events");
  if (event_rows > most_event_rows) page.note("The higher ranks are left out; hccl-diag summary --json has them all.");
}

}  // namespace hccl_diag::collectives
