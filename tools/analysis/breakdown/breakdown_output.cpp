#include "analysis/breakdown/breakdown_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t kernels_in_text = 10;
constexpr std::size_t kernels_in_json = 100;
constexpr std::size_t gaps_in_text = 5;

using LabelledTime = std::pair<std::vector<Cell>, TimeParts>;

/// The parts that add up to the length come first. Where they are known, all communication together tells no more.
Table step_time_table(std::vector<std::string> headings, const std::vector<LabelledTime>& rows, bool has_compute) {
  std::vector<const StepFigure*> shown;
  for (const StepFigure& figure : step_figures) {
    const bool hides_zeros = figure.key == "copy" || figure.key == "bubble";
    const auto tells = [&](const LabelledTime& row) {
      return hides_zeros ? figure.of(row.second) > 0 : figure.of(row.second) >= 0;
    };
    if (figure.key == (has_compute ? "communication" : "exposed_communication") || std::ranges::none_of(rows, tells))
      continue;
    shown.push_back(&figure);
    headings.emplace_back(figure.heading);
  }
  Table table(std::move(headings));
  for (const auto& [labels, time] : rows) {
    std::vector<Cell> cells = labels;
    for (const StepFigure* figure : shown) cells.push_back(Cell::duration(figure->of(time)));
    table.add_row(std::move(cells));
  }
  return table;
}

Table stage_table(const Breakdown& breakdown) {
  Table table({"Stage", "Ranks", "Length", "Compute", "Bubble", "Share"});
  for (const PipelineStage& stage : pipeline_stages(breakdown)) {
    if (std::isnan(stage.mean.bubble)) continue;
    table.add_row({table.rows().size(), format_ranges({stage.ranks.begin(), stage.ranks.end()}, 4),
                   Cell::duration(stage.mean.length), Cell::duration(stage.mean.compute),
                   Cell::duration(stage.mean.bubble), Cell::percent(stage.mean.bubble / stage.mean.length)});
  }
  return table;
}

Table idle_gap_table(const Breakdown& breakdown, std::size_t limit) {
  Table table({"Rank", "At", "Length", "Next work", "The host was in"});
  for (const IdleGap& gap : std::span(breakdown.idle_gaps).first(std::min(limit, breakdown.idle_gaps.size()))) {
    const auto since_start = static_cast<double>(gap.period.begin - breakdown.ranks.at(gap.rank).extent.begin);
    const char* launch = !gap.launched_late ? "-" : *gap.launched_late ? "launched late" : "queued";
    table.add_row({gap.rank, Cell::duration(since_start), Cell::duration(static_cast<double>(gap.period.length())),
                   launch,
                   gap.host_activity.empty()
                       ? "no recorded range"
                       : fmt::format("{} ({})", short_kernel_name(gap.host_activity), format_percent(gap.host_share))});
  }
  return table;
}

Table kernel_table(const KernelTotals& kernels, std::size_t limit) {
  double all = 0;
  for (const auto& [name, total] : kernels) all += static_cast<double>(total.time);
  Table table({"Time", "Share", "Runs", "Mean", "Longest", "Kernel"});
  for (const auto& [name, total] : top_kernels(kernels, limit)) {
    const auto time = static_cast<double>(total.time);
    table.add_row({Cell::duration(time), Cell::percent(time / all), Cell::count(total.count),
                   Cell::duration(time / static_cast<double>(total.count)),
                   Cell::duration(static_cast<double>(total.longest)), short_kernel_name(name)});
  }
  return table;
}

double whole_ns_as_ms(double nanoseconds) { return std::round(nanoseconds) / millisecond; }

}  // namespace

const std::array<StepFigure, 10> step_figures = {{
    {"Length", "length", [](const TimeParts& time) { return time.length; }},
    {"Compute", "compute", [](const TimeParts& time) { return time.compute; }},
    {"Exposed comm", "exposed_communication", [](const TimeParts& time) { return time.exposed_communication; }},
    {"Copy", "copy", [](const TimeParts& time) { return time.copy; }},
    {"Idle", "idle", [](const TimeParts& time) { return time.idle; }},
    {"Communication", "communication", [](const TimeParts& time) { return time.communication; }},
    {"Exposed wait", "exposed_wait", [](const TimeParts& time) { return time.exposed_wait; }},
    {"Exposed transfer", "exposed_transfer", [](const TimeParts& time) { return time.exposed_transfer; }},
    {"Overlap", "overlap", [](const TimeParts& time) { return time.overlap; }},
    {"Bubble", "bubble", [](const TimeParts& time) { return time.bubble; }},
}};

std::string short_kernel_name(std::string_view name) {
  std::size_t longest = 72;
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (name.size() <= longest) return std::string(name);
  while (longest > 0 && (static_cast<unsigned char>(name[longest]) & 0xC0) == 0x80) --longest;
  return std::string(name.substr(0, longest)) + "...";
}

BreakdownTables tabulate(const Breakdown& breakdown) {
  std::vector<LabelledTime> ranks;
  std::vector<LabelledTime> steps;
  for (const auto& [rank, own] : breakdown.ranks) {
    if (own.has_compute) ranks.emplace_back(std::vector<Cell>{rank}, own.total);
  }
  for (const auto& [number, step] : breakdown.steps) {
    if (!std::isnan(step.sum.communication)) steps.emplace_back(std::vector<Cell>{number}, step.mean());
  }
  return {step_time_table({"Rank"}, ranks, true), step_time_table({"Step"}, steps, !ranks.empty()),
          stage_table(breakdown), idle_gap_table(breakdown, SIZE_MAX),
          kernel_table(breakdown.kernels, kernels_in_json)};
}

std::string breakdown_text(const Breakdown& breakdown, std::size_t most_rows) {
  std::string text;
  const auto add_section = [&](std::string_view title, const Table& table) {
    if (!table.empty()) text += fmt::format("\n{}\n{}", title, table.text(2, most_rows));
  };
  const BreakdownTables tables = tabulate(breakdown);
  add_section("Where the time went, by rank", tables.by_rank);
  add_section("By step, as a mean over ranks", tables.by_step);
  add_section("Pipeline bubbles, as a mean over each stage's ranks", tables.by_stage);
  add_section("Longest idle gaps", idle_gap_table(breakdown, gaps_in_text));
  add_section("Top kernels, summed over ranks", kernel_table(breakdown.kernels, kernels_in_text));
  return text;
}

std::string describe_slow_kernels(Rank rank, const std::vector<SlowKernel>& kernels) {
  constexpr std::size_t most_named = 3;
  std::string text = fmt::format("Slower on rank {} than on its peers:", rank);
  for (const SlowKernel& kernel : std::span(kernels).first(std::min(kernels.size(), most_named))) {
    text += fmt::format(" {} takes {} against {}, {} more in all;", short_kernel_name(kernel.name),
                        format_duration(kernel.mean), format_duration(kernel.peers_mean),
                        format_duration(kernel.extra_time()));
  }
  text.back() = '.';
  return kernels.size() > most_named ? text + " --json lists more." : text;
}

void write_slow_kernels(JsonWriter& json, const std::vector<SlowKernel>& kernels) {
  json.begin_array("kernels");
  for (const SlowKernel& kernel : kernels) {
    json.begin_object().member("name", kernel.name).member("count", kernel.count);
    json.member("mean_ms", whole_ns_as_ms(kernel.mean)).member("peers_mean_ms", whole_ns_as_ms(kernel.peers_mean));
    json.member("extra_ms", whole_ns_as_ms(kernel.extra_time())).end_object();
  }
  json.end_array();
}

Table compare_time_parts(const TimeParts& before, const TimeParts& after) {
  Table table({"Part", "In A", "In B", "Change"});
  for (const StepFigure& figure : step_figures) {
    const double from = figure.of(before);
    const double to = figure.of(after);
    if (from > 0 || to > 0)
      table.add_row({figure.heading, Cell::duration(from), Cell::duration(to), Cell::duration(to - from)});
  }
  return table;
}

void write_time_parts(JsonWriter& json, const TimeParts& time) {
  for (const StepFigure& figure : step_figures)
    json.member(std::string(figure.key) + "_ms", whole_ns_as_ms(figure.of(time)));
}

void write_rank_breakdown(JsonWriter& json, const RankBreakdown& rank) {
  write_time_parts(json, rank.total);
  json.begin_array("steps");
  for (const auto& [number, time] : rank.steps) {
    write_time_parts(json.begin_object().member("step", number), time);
    json.end_object();
  }
  json.end_array();
}

void write_breakdown(JsonWriter& json, const Breakdown& breakdown) {
  const auto ms = [](Time time) { return whole_ns_as_ms(static_cast<double>(time)); };
  json.begin_array("steps");
  for (const auto& [number, step] : breakdown.steps) {
    write_time_parts(json.begin_object().member("step", number), step.mean());
    json.end_object();
  }
  json.end_array().begin_array("stages");
  std::size_t index = 0;
  for (const PipelineStage& stage : pipeline_stages(breakdown)) {
    write_time_parts(json.begin_object().member("stage", index++).member("ranks", stage.ranks), stage.mean);
    json.end_object();
  }
  json.end_array().begin_array("idle_gaps");
  for (const IdleGap& gap : breakdown.idle_gaps) {
    json.begin_object().member("rank", gap.rank).member("begin_ns", gap.period.begin);
    json.member("length_ms", ms(gap.period.length())).member("launched_late", gap.launched_late);
    json.member("host_activity", gap.host_activity.empty() ? std::nullopt : std::optional(gap.host_activity));
    json.member("host_share", gap.host_share).end_object();
  }
  json.end_array().begin_array("kernels");
  for (const auto& [name, total] : top_kernels(breakdown.kernels, kernels_in_json)) {
    json.begin_object().member("name", name).member("count", total.count).member("time_ms", ms(total.time));
    json.member("shortest_ms", ms(total.shortest)).member("longest_ms", ms(total.longest)).end_object();
  }
  json.end_array();
}

}  // namespace hccl_diag::collectives
