// Each rank's counters, summed over its threads and the time that was read, as tables and as JSON.
#pragma once

#include <optional>
#include <vector>

#include "analysis/counters/event_counts.hpp"
#include "analysis/counters/usage.hpp"
#include "io/output/html_page.hpp"
#include "io/output/json_writer.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// One event summed over a rank's threads, with the fields of `EventCount`. A thread on which the event never ran
/// lowers its coverage, and adds nothing to its value.
struct EventTotal {
  std::string name;
  std::uint32_t group = 0;
  std::string status;
  std::string remark;
  std::optional<std::uint64_t> estimate;
  std::uint64_t count = 0;
  std::uint64_t enabled = 0;
  std::uint64_t running = 0;

  double coverage() const { return enabled == 0 ? 0 : static_cast<double>(running) / static_cast<double>(enabled); }
};

struct CounterTotals {
  Rank rank = 0;
  std::size_t threads = 0;
  /// What the system did not give is NaN.
  Usage usage;
  double switches = 0;
  std::vector<EventTotal> events;

  /// Adds a later window of the same rank.
  void merge(const CounterTotals& later);
};

/// Returns the totals of each rank that has samples.
std::vector<CounterTotals> total_counters(const Job& job);

Table usage_table(const std::vector<CounterTotals>& ranks);
Table event_table(const std::vector<CounterTotals>& ranks);

/// Writes the member "counters".
void write_counters(JsonWriter& json, const std::vector<CounterTotals>& ranks);

/// Adds a section to the page, unless no rank has counters.
void add_counters_section(HtmlPage& page, std::vector<CounterTotals> ranks);

}  // namespace hccl_diag::collectives
