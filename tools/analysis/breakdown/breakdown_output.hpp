#pragma once

#include <array>
#include <string>
#include <string_view>

#include "analysis/breakdown/breakdown.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/table.hpp"

namespace hccl_diag::collectives {

/// One figure of a `TimeParts`, as tables, JSON and exports name it.
struct StepFigure {
  std::string_view heading;
  std::string_view key;  ///< The JSON key, without its unit.
  double (*of)(const TimeParts&);
};

extern const std::array<StepFigure, 10> step_figures;

/// The tables have every row, but only the columns that some row knows. A table that has nothing to tell is empty.
struct BreakdownTables {
  Table by_rank;
  Table by_step;
  Table by_stage;
  Table idle_gaps;
  Table kernels;
};

BreakdownTables tabulate(const Breakdown& breakdown);

/// Sections of at most `most_rows` rows, each after an empty line.
std::string breakdown_text(const Breakdown& breakdown, std::size_t most_rows);

/// Returns the name, cut to fit a line of a terminal.
std::string short_kernel_name(std::string_view name);

/// Returns a sentence on the first few of the kernels.
std::string describe_slow_kernels(Rank rank, const std::vector<SlowKernel>& kernels);
/// Writes the member "kernels".
void write_slow_kernels(JsonWriter& json, const std::vector<SlowKernel>& kernels);

/// A row for each part that either run has.
Table compare_time_parts(const TimeParts& before, const TimeParts& after);

/// Writes the members "compute_ms" and so on.
void write_time_parts(JsonWriter& json, const TimeParts& time);
/// Writes the same members, and the member "steps".
void write_rank_breakdown(JsonWriter& json, const RankBreakdown& rank);
/// Writes the members "steps", "stages", "idle_gaps" and "kernels".
void write_breakdown(JsonWriter& json, const Breakdown& breakdown);

}  // namespace hccl_diag::collectives
