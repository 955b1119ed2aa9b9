#include <algorithm>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/readers.hpp"
#include "io/input/csv_reader.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::ascend {
namespace {

struct Coverage {
  std::int64_t covered_ns = 0;
  std::int64_t gaps_ns = 0;
};

Coverage coverage_of(std::vector<Interval> intervals) {
  std::sort(intervals.begin(), intervals.end(), [](Interval a, Interval b) { return a.begin_ns < b.begin_ns; });
  Coverage coverage;
  std::int64_t reached = intervals.empty() ? 0 : intervals[0].begin_ns;
  for (const Interval& interval : intervals) {
    const std::int64_t begin = std::max(reached, interval.begin_ns);
    coverage.gaps_ns += begin - reached;
    reached = std::max(begin, interval.end_ns);
    coverage.covered_ns += reached - begin;
  }
  return coverage;
}

}  // namespace

Overlap overlap_of(std::vector<Interval> computing, const std::vector<TimedOp>& ops) {
  std::vector<Interval> communication;
  communication.reserve(ops.size());
  for (const TimedOp& op : ops) communication.push_back({op.begin_ns, op.end_ns});
  const std::int64_t computing_ns = coverage_of(computing).covered_ns;
  computing.insert(computing.end(), communication.begin(), communication.end());
  const Coverage busy = coverage_of(std::move(computing));
  return {computing_ns / 1e3, coverage_of(std::move(communication)).covered_ns / 1e3,
          (busy.covered_ns - computing_ns) / 1e3, busy.gaps_ns / 1e3};
}

StepTable whole_run_table(const Overlap& overlap, const std::vector<TimedOp>& ops) {
  double bubble = 0;
  for (const TimedOp& op : ops) {
    if (op.key.name.starts_with("hcom_receive")) bubble += (op.end_ns - op.begin_ns) / 1e3;
  }
  const double stage = overlap.computing + overlap.not_overlapped + overlap.free - bubble;
  StepTable table;
  for (const StepColumn& column : step_columns) table.columns.emplace_back(column.heading);
  table.rows.push_back({"",
                        {overlap.computing, overlap.not_overlapped, overlap.communication - overlap.not_overlapped,
                         overlap.communication, overlap.free, stage, bubble, overlap.not_overlapped - bubble, 0}});
  return table;
}

void read_step_csv(const std::filesystem::path& path, Profile& profile) {
  CsvReader csv(read_text(path, 64 * mebibyte), path, {"Step", "Computing"});
  const std::size_t step = csv.column("Step");
  const std::optional<std::size_t> device = csv.find_column("Device_id");

  StepTable table;
  std::vector<std::size_t> sources;
  for (const StepColumn& known : step_columns) {
    const std::optional<std::size_t> column = csv.find_column(known.heading);
    if (!column) continue;
    table.columns.emplace_back(known.heading);
    sources.push_back(*column);
  }
  std::size_t empty_cells = 0;
  while (csv.next_row()) {
    const auto has_value = [&](std::size_t column) { return csv.optional_number(column).has_value(); };
    if (std::none_of(sources.begin(), sources.end(), has_value)) continue;
    StepTable::Row& row = table.rows.emplace_back();
    row.step = parse_real(csv.text(step)) ? std::to_string(csv.integer(step)) : std::string(csv.text(step));
    for (const std::size_t column : sources) {
      const std::optional<double> value = csv.optional_number(column);
      empty_cells += value ? 0 : 1;
      row.values.push_back(value.value_or(0));
    }
    if (device && csv.optional_number(*device)) profile.facts.device = csv.integer(*device);
  }
  if (empty_cells != 0) {
    profile.problems.push_back(path.string() + ": has " + counted(empty_cells, "cell") + " without a value, read as 0");
  }
  profile.facts.steps = std::move(table);
}

}  // namespace hccl_diag::ascend
