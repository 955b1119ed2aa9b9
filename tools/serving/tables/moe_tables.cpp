#include "serving/tables/tables.hpp"

namespace hccl_diag::serving {
namespace {

void write_balance_table(const std::vector<RankCompute>& ranks, const TableOutput& output) {
  if (ranks.empty()) return;
  std::vector<Column> columns;
  columns.reserve(ranks.size() + 1);
  for (const RankCompute& rank : ranks) columns.push_back({rank.rank, ColumnType::integer});
  columns.push_back({"layer", ColumnType::integer});

  TableWriter table(output, "ep_balance", std::move(columns));
  std::vector<Field> row;
  for (std::size_t layer = 0; layer < ranks.front().nanoseconds_by_layer.size(); ++layer) {
    row.clear();
    for (const RankCompute& rank : ranks) row.push_back(count_field(rank.nanoseconds_by_layer[layer]));
    row.emplace_back(layer);
    table.add(row);
  }
  table.finish();
}

void write_exchange_table(const std::vector<RankExchange>& ranks, const TableOutput& output) {
  using enum ColumnType;
  TableWriter table(
      output, "moe_analysis",
      {{"Dataset"}, {"Mean", real}, {"CI_Lower", real}, {"CI_Upper", real}, {"CI Lower", real}, {"CI Upper", real}});
  for (const RankExchange& rank : ranks) {
    const std::optional<double>& margin = rank.mean_margin;
    table.add({rank.rank, rank.mean, margin ? rank.mean - *margin : Field(), margin ? rank.mean + *margin : Field(),
               rank.percentile_2_5, rank.percentile_97_5});
  }
  table.finish();
}

}  // namespace

void write_moe_tables(const std::vector<RankCompute>& compute, const std::vector<RankExchange>& exchange,
                      const TableOutput& output) {
  write_balance_table(compute, output);
  write_exchange_table(exchange, output);
}

}  // namespace hccl_diag::serving
