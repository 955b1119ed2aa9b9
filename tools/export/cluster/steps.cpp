#include <algorithm>
#include <map>

#include "export/cluster/overview.hpp"

namespace hccl_diag::cluster {
namespace {

/// Megatron's order: tensor parallel ranks are neighbours, and pipeline stages lie furthest apart.
std::array<std::int64_t, 3> position_of(std::int64_t rank, const ascend::ParallelSizes& sizes) {
  const std::int64_t stage_size = sizes.world / sizes.pipeline;
  return {rank % stage_size / (sizes.tensor * sizes.context), rank / stage_size, rank % sizes.tensor};
}

/// Ranks from different profiler versions may have different columns. One that a rank lacks reads 0.
std::vector<double> values_under(const std::vector<std::string>& columns, const ascend::StepTable& table,
                                 const ascend::StepTable::Row& row) {
  std::vector<double> values;
  for (const std::string& column : columns) {
    const auto found = std::find(table.columns.begin(), table.columns.end(), column);
    values.push_back(
        found == table.columns.end() ? 0 : row.values[static_cast<std::size_t>(found - table.columns.begin())]);
  }
  return values;
}

}  // namespace

ClusterSteps Overview::steps(Form form) const {
  ClusterSteps steps;
  for (const ascend::RankFacts& rank : ranks) {
    for (const std::string& column : rank.steps.columns) {
      if (std::find(steps.columns.begin(), steps.columns.end(), column) == steps.columns.end())
        steps.columns.push_back(column);
    }
  }
  const ascend::ParallelSizes* sizes = parallel_sizes();
  steps.has_positions = sizes != nullptr && sizes->world == sizes->tensor * sizes->pipeline * sizes->data &&
                        ranks.back().rank < sizes->world;

  std::map<std::int32_t, std::string> stage_of_rank;
  for (const Ranks& stage : pipeline_stages(groups.rows(form))) {
    const std::string name = tuple_text(stage, form);
    for (const std::int32_t rank : stage) stage_of_rank[rank] = name;
  }

  std::vector<StepRow> stage_rows;
  std::map<std::pair<std::string, std::string>, std::size_t> stage_row_indices;
  for (const ascend::RankFacts& rank : ranks) {
    for (const ascend::StepTable::Row& source : rank.steps.rows) {
      StepRow& row = steps.rows.emplace_back(
          StepRow{source.step, "rank", std::to_string(rank.rank), values_under(steps.columns, rank.steps, source)});
      if (steps.has_positions) row.position = position_of(rank.rank, *sizes);
      if (stage_of_rank.empty()) continue;

      const std::string& stage = stage_of_rank.try_emplace(rank.rank, "()").first->second;
      const auto [index, is_new] = stage_row_indices.try_emplace({row.step, stage}, stage_rows.size());
      if (is_new) stage_rows.push_back({row.step, "stage", stage, row.values});
      std::vector<double>& largest = stage_rows[index->second].values;
      for (std::size_t column = 0; column < largest.size(); ++column)
        largest[column] = std::max(largest[column], row.values[column]);
    }
  }
  steps.rows.insert(steps.rows.end(), stage_rows.begin(), stage_rows.end());
  return steps;
}

}  // namespace hccl_diag::cluster
