#include "pipeline/results/chart_picture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/charts/chart.hpp"
#include "pipeline/results/chart_layout.hpp"
#include "pipeline/results/tables.hpp"

namespace hccl_diag::pipeline {
namespace {

constexpr std::size_t max_picture_lanes = 42;
constexpr int picture_width = 1400;

/// "MOV-GM_TO_UB" reads "GM>UB".
std::string short_label(std::string_view name) {
  const std::size_t to = name.find("_TO_");
  if (to == std::string_view::npos) return std::string(name);
  const std::size_t from = name.find('-') + 1;
  return fmt::format("{}>{}", name.substr(from, to - from), name.substr(to + 4));
}

/// Instructions narrower than a pixel join the last span of their kind if it reaches that pixel, so that the number
/// of spans does not grow with the program.
void add_lane(chart::Timeline& chart, const Simulation& simulation, const ChartLayout& layout,
              const PipeStatistics& pipe) {
  const Index queue = pipe.queue;
  // A flag is drawn a pixel wide, so many of them would hide the work.
  const bool shows_flags = pipe.work.count < picture_width / 8;
  const double pixel = static_cast<double>(simulation.schedule.total_cycles) / picture_width;
  std::array<std::optional<std::size_t>, chart_kinds.size()> last_narrow;
  for (const Index index : simulation.schedule.queues[queue]) {
    const Instruction& instruction = simulation.program[index];
    if (instruction.is_flag() && !shows_flags) continue;
    const auto begin = static_cast<double>(simulation.schedule[index].start);
    const auto end = static_cast<double>(simulation.schedule[index].end);
    const std::size_t kind = chart_kind(instruction);
    chart::Span span{layout.lane_of_queue[queue], begin, end, kind};
    if (end - begin >= pixel) {
      span.label = short_label(instruction.name);
      span.outlined = layout.critical[index];
    } else if (const std::optional<std::size_t> last = last_narrow[kind];
               last && end - chart.spans[*last].begin < pixel) {
      chart.spans[*last].end = end;
      continue;
    } else {
      last_narrow[kind] = chart.spans.size();
    }
    chart.spans.push_back(std::move(span));
  }
}

}  // namespace

void write_chart_picture(const Simulation& simulation, Sink& out) {
  const Program& program = simulation.program;
  const Schedule& schedule = simulation.schedule;
  const ChartLayout layout(simulation);
  const std::vector<PipeStatistics>& pipes = simulation.statistics.pipes;
  const std::size_t lanes = std::min(pipes.size(), max_picture_lanes);

  chart::Timeline chart{
      .title = fmt::format("{}: {}", simulation.setup.chip, total_time_text(simulation)),
      .x = {.label = "Cycles. Percentages are busy time, outlines the critical path, and arrows lead from set to wait.",
            .unit = chart::Unit::whole,
            .min = 0},
      .kinds = {chart_kinds.begin(), chart_kinds.end()}};
  if (lanes < pipes.size()) chart.title += fmt::format(", the first {} of {} pipes", lanes, pipes.size());
  chart.title += ". " + simulation.costs_note();
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const double busy = static_cast<double>(pipes[lane].work.cycles) / static_cast<double>(schedule.total_cycles);
    chart.lanes.push_back(fmt::format("{} ({:.0f}%)", program.queue_name(pipes[lane].queue), 100 * busy));
    add_lane(chart, simulation, layout, pipes[lane]);
  }
  for (const Index index : schedule.by_end) {
    if (program[index].kind != Instruction::Kind::wait_flag) continue;
    const chart::Arrow arrow{layout.lane_of_queue[program[index].flag.from],
                             static_cast<double>(schedule[schedule[index].awaited[0]].end),
                             layout.lane_of_queue[program[index].queue], static_cast<double>(schedule[index].start)};
    if (arrow.from_lane < lanes && arrow.to_lane < lanes) chart.arrows.push_back(arrow);
  }
  const int lane_height = lanes <= 14 ? 60 : 34;
  out.write(
      chart::to_png(chart, {picture_width, 130 + lane_height * static_cast<int>(std::max<std::size_t>(lanes, 1))}));
}

}  // namespace hccl_diag::pipeline
