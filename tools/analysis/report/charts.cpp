#include "analysis/report/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t time_columns = 64;
/// The colour scale reaches at least this far, so that a healthy job stays pale.
constexpr double least_full_lateness = 0.25;
constexpr std::uint32_t most_matrix_cells = 64;
constexpr std::size_t least_points_for_curve = 4;

chart::Axis rank_axis(const std::vector<Rank>& ranks) {
  chart::Axis axis{.label = "Rank"};
  for (const Rank rank : ranks) axis.categories.push_back(std::to_string(rank));
  return axis;
}

}  // namespace

std::optional<chart::HeatMap> lateness_map(const SlowAnalysis& slow, const Job& job, const std::vector<Rank>& ranks) {
  if (slow.known_share() == 0) return std::nullopt;
  const Period all{slow.bins.front().begin, slow.bins.back().end};
  const auto start = static_cast<double>(elapsed(job.ranks[0].period.begin, all.begin));
  chart::HeatMap map{
      .x = {.label = "Time", .unit = chart::Unit::nanoseconds, .min = start, .max = start + all.length()},
      .y = rank_axis(ranks),
      .color = {.label = "Lateness", .unit = chart::Unit::fraction, .min = 0.0},
      .columns = time_columns,
      .palette = chart::Palette::pale_to_red};
  for (const Rank rank : ranks) {
    for (std::size_t column = 0; column < time_columns; ++column) {
      const Period period{all.begin + all.length() * column / time_columns,
                          all.begin + all.length() * (column + 1) / time_columns};
      const double excess = slow.excess_within(slow.of(rank), period);
      map.values.push_back(std::isnan(excess) ? NAN : std::max(0.0, excess / period.length()));
    }
  }
  double highest = least_full_lateness;
  for (const double value : map.values) highest = std::fmax(highest, value);
  map.color.max = highest;
  return map;
}

std::optional<chart::Lines> step_time_chart(const SlowAnalysis& slow) {
  const std::vector<StepTime>& steps = slow.steps.times;
  if (steps.size() < 2) return std::nullopt;
  chart::Lines lines{.x = {.label = slow.steps.inferred ? "Inferred step" : "Step", .unit = chart::Unit::whole},
                     .y = {.label = "Step time", .unit = chart::Unit::nanoseconds, .min = 0.0}};
  chart::Series& series = lines.series.emplace_back();
  for (const StepTime& step : steps) {
    series.x.push_back(static_cast<double>(step.number));
    series.y.push_back(step.duration());
  }
  if (slow.slowdown) lines.markers.push_back({series.x[slow.slowdown->first], "Slowdown"});
  return lines;
}

std::optional<chart::Bars> wait_and_transfer_chart(const SlowAnalysis& slow, const std::vector<Rank>& ranks) {
  if (slow.has_launch_times_only()) return std::nullopt;
  chart::Bars bars{.x = rank_axis(ranks),
                   .y = {.label = "Time", .unit = chart::Unit::nanoseconds},
                   .series = {{"Own time"}, {"Wait"}, {"Transfer"}},
                   .stacked = true};
  for (const Rank rank : ranks) {
    bars.series[0].values.push_back(slow.of(rank).times.own);
    bars.series[1].values.push_back(slow.of(rank).times.wait);
    bars.series[2].values.push_back(std::max(0.0, slow.of(rank).times.transfer));
  }
  return bars;
}

std::optional<chart::Bars> breakdown_chart(const Breakdown& breakdown) {
  if (!breakdown.has_compute()) return std::nullopt;
  chart::Bars bars{.x = {.label = "Rank"},
                   .y = {.label = "Time", .unit = chart::Unit::nanoseconds},
                   .series = {{"Compute alone"}, {"Exposed comm"}, {"Overlap"}, {"Copy"}, {"Idle"}},
                   .stacked = true};
  for (const auto& [rank, own] : breakdown.ranks) {
    if (!own.has_compute) continue;
    bars.x.categories.push_back(std::to_string(rank));
    const TimeParts& time = own.total;
    const std::array parts{time.compute - time.overlap, time.exposed_communication, time.overlap, time.copy, time.idle};
    for (std::size_t part = 0; part < parts.size(); ++part) bars.series[part].values.push_back(parts.at(part));
  }
  return bars;
}

std::optional<chart::HeatMap> stage_map(const SlowAnalysis& slow) {
  std::size_t stages = 0;
  std::size_t pipelines = 0;
  for (const RankEvidence& rank : slow.ranks) {
    stages = std::max<std::size_t>(stages, rank.stage + 1);
    pipelines = std::max<std::size_t>(pipelines, rank.pipeline + 1);
  }
  if (stages < 2 || slow.known_share() == 0) return std::nullopt;
  chart::HeatMap map{.x = {.label = "Pipeline (data-parallel and tensor-parallel rank)"},
                     .y = {.label = "Stage"},
                     .color = {.label = "Excess", .unit = chart::Unit::nanoseconds, .min = 0.0},
                     .columns = pipelines,
                     .values = std::vector<double>(stages * pipelines, NAN),
                     .palette = chart::Palette::pale_to_red};
  double highest = least_full_lateness * slow.span;
  for (const RankEvidence& rank : slow.ranks) {
    double& cell = map.values[rank.stage * pipelines + rank.pipeline];
    cell = slow.excess_of(rank.rank);
    highest = std::fmax(highest, cell);
  }
  map.color.max = highest;
  return map;
}

std::optional<chart::HeatMap> link_matrix(const SlowAnalysis& slow, const Job& job) {
  if (slow.links.traffic.empty()) return std::nullopt;
  std::uint32_t size = job.world_size;
  for (const auto& [link, traffic] : slow.links.traffic) size = std::max({size, link.from + 1, link.to + 1});
  const std::uint32_t block = (size + most_matrix_cells - 1) / most_matrix_cells;
  const std::size_t cells = (size + block - 1) / block;
  chart::HeatMap map{.x = {.label = "To rank"},
                     .y = {.label = "From rank"},
                     .color = {.label = "Bandwidth", .unit = chart::Unit::bytes_per_second, .min = 0.0},
                     .columns = cells,
                     .values = std::vector<double>(cells * cells, NAN)};
  for (std::uint32_t first = 0; first < size; first += block) map.x.categories.push_back(std::to_string(first));
  map.y.categories = map.x.categories;
  for (const auto& [link, traffic] : slow.links.traffic) {
    double& cell = map.values[link.from / block * cells + link.to / block];
    cell = std::fmin(cell, traffic.bandwidth());
  }
  return map;
}

std::optional<chart::Lines> bandwidth_chart(const SlowAnalysis& slow) {
  chart::Lines lines{.x = {.label = "Message size", .unit = chart::Unit::bytes, .logarithmic = true},
                     .y = {.label = "Bus bandwidth", .unit = chart::Unit::bytes_per_second, .min = 0.0}};
  for (const auto& [key, cost] : by_kind_and_size(slow.ops)) {
    if (std::isnan(cost.bus_bandwidth())) continue;
    if (lines.series.empty() || lines.series.back().name != name_of(key.kind)) {
      lines.series.push_back({.name = std::string(name_of(key.kind)), .stroke = chart::Stroke::line_and_points});
    }
    lines.series.back().x.push_back(cost.bytes / cost.calls);
    lines.series.back().y.push_back(cost.bus_bandwidth());
  }
  if (lines.series.empty()) return std::nullopt;
  for (chart::Series& series : lines.series) {
    if (series.x.size() < least_points_for_curve) series.stroke = chart::Stroke::points;
  }
  return lines;
}

}  // namespace hccl_diag::collectives
