#include "metrics/tree/aggregation.hpp"

#include <cmath>

namespace hccl_diag::metrics {

Aggregation::Aggregation(const std::vector<Metric>& metrics) {
  for (std::size_t column = 0; column < metrics.size(); ++column) {
    const auto* computed = std::get_if<ComputedMetric>(&metrics[column].source);
    if (computed != nullptr) computed_.push_back({column, computed});
    if (computed == nullptr) file_columns_.push_back(column);
  }
}

void Aggregation::total(ScopeTree& tree, ScopeId scope, std::span<const ScopeId> children) const {
  const std::span<double> values = tree.values(scope);
  for (const auto& [column, metric] : computed_) {
    values[column] = tree[scope].sampled ? metric->formula.evaluate(values) : undefined;
  }
  for (const ScopeId child : children) {
    const std::span<const double> below = tree.values(child);
    for (const std::size_t column : file_columns_) values[column] += below[column];
    for (const auto& [column, metric] : computed_) {
      if (!metric->sums_leaves || std::isnan(below[column])) continue;
      values[column] = std::isnan(values[column]) ? below[column] : values[column] + below[column];
    }
  }
  for (double& value : values) value = std::isfinite(value) ? value : undefined;
  if (children.empty()) return;
  for (const auto& [column, metric] : computed_) {
    if (!metric->sums_leaves) values[column] = metric->formula.evaluate(values);
  }
}

}  // namespace hccl_diag::metrics
