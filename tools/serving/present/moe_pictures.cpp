#include <fmt/format.h>

#include <algorithm>

#include "serving/present/report.hpp"

namespace hccl_diag::serving {
namespace {

using chart::Unit;

/// Returns a picture size that gives each cell a few pixels.
chart::Size size_for_cells(std::size_t columns, std::size_t rows) {
  return {static_cast<int>(std::clamp<std::size_t>(240 + 3 * columns, 900, 4000)),
          static_cast<int>(std::clamp<std::size_t>(140 + 9 * rows, 420, 2000))};
}

Picture compute_picture(const std::vector<RankCompute>& ranks) {
  chart::HeatMap map{.title = "GroupedMatmul time of each rank in each decoder layer",
                     .x = {.label = "Process ID"},
                     .y = {.label = "Decoder layer", .unit = Unit::whole},
                     .color = {.label = "Total duration", .unit = Unit::nanoseconds},
                     .columns = ranks.size()};
  for (const RankCompute& rank : ranks) map.x.categories.push_back(rank.rank);
  const std::size_t layers = ranks.front().nanoseconds_by_layer.size();
  for (std::size_t layer = 0; layer < layers; ++layer) {
    for (const RankCompute& rank : ranks) map.values.push_back(rank.nanoseconds_by_layer[layer]);
  }
  return {"ep_balance", std::move(map), size_for_cells(ranks.size(), layers)};
}

Picture exchange_picture(const std::vector<RankExchange>& ranks) {
  chart::Lines lines{.title = "MoE dispatch and combine time: mean, 2.5th and 97.5th percentile",
                     .x = {.label = "Process ID"},
                     .y = {.label = "Duration", .unit = Unit::nanoseconds}};
  chart::Series means{.stroke = chart::Stroke::points};
  for (const RankExchange& rank : ranks) {
    means.x.push_back(static_cast<double>(means.x.size()));
    means.y.push_back(rank.mean);
    means.low.push_back(rank.percentile_2_5);
    means.high.push_back(rank.percentile_97_5);
    lines.x.categories.push_back(rank.rank);
  }
  lines.series.push_back(std::move(means));
  return {"moe_analysis", std::move(lines), {1000, 600}};
}

Picture load_picture(const ExpertLoad& load, const ExpertPeriod& period, std::string_view grouping,
                     const LayerMatrix& shares, chart::Axis columns) {
  std::string subject(grouping);
  std::ranges::replace(subject, '_', ' ');
  chart::HeatMap map{.title = fmt::format("{}: load by {}, period {}", load.instance, subject, period.index),
                     .x = std::move(columns),
                     .y = {.label = "MoE layer", .unit = Unit::whole},
                     .color = {.label = "Share of the layer's tokens", .unit = Unit::fraction},
                     .columns = shares.front().size()};
  for (const std::vector<double>& row : shares) map.values.insert(map.values.end(), row.begin(), row.end());
  return {fmt::format("{}_eplb_{}_summed_hot_map_by_{}", load.instance, period.index, grouping), std::move(map),
          size_for_cells(shares.front().size(), shares.size())};
}

Picture imbalance_picture(const ExpertLoad& load, const TimeZone& zone) {
  chart::Lines lines{
      .title = fmt::format("{}: load imbalance between ranks (standard deviation, mean over layers)", load.instance),
      .x = {.label = "tokens num (model passes)", .unit = Unit::whole},
      .y = {.label = "balance ratio", .min = 0},
      .series = {{.y = load.imbalance}}};
  for (std::size_t pass = 0; pass < load.imbalance.size(); ++pass)
    lines.series[0].x.push_back(static_cast<double>(pass));
  for (const PeriodMark& mark : load.marks) {
    lines.markers.push_back({static_cast<double>(mark.sample), std::string(zone.at(mark.time).time_of_day())});
  }
  return {load.instance + "_balance_ratio", std::move(lines), {1400, 420}};
}

}  // namespace

std::vector<Picture> moe_pictures(const std::vector<RankCompute>& compute, const std::vector<RankExchange>& exchange,
                                  const std::vector<ExpertLoad>& loads, const TimeZone& zone) {
  std::vector<Picture> pictures;
  if (!compute.empty()) pictures.push_back(compute_picture(compute));
  if (!exchange.empty()) pictures.push_back(exchange_picture(exchange));
  for (const ExpertLoad& load : loads) {
    pictures.push_back(imbalance_picture(load, zone));
    chart::Axis ranks{.label = "Rank ID"};
    for (const std::int64_t rank : load.ranks) ranks.categories.push_back(std::to_string(rank));
    for (const ExpertPeriod& period : load.periods) {
      pictures.push_back(load_picture(load, period, "rank", period.by_rank, ranks));
      pictures.push_back(load_picture(load, period, "expert", period.by_slot,
                                      {.label = "Expert ID (slots, numbered rank by rank)", .unit = Unit::whole}));
      if (period.by_model_expert.empty()) continue;
      pictures.push_back(load_picture(load, period, "model_expert", period.by_model_expert,
                                      {.label = "Expert ID in the model (shared experts last)", .unit = Unit::whole}));
    }
  }
  return pictures;
}

}  // namespace hccl_diag::serving
