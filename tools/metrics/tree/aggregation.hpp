#pragma once

#include <span>
#include <vector>

#include "metrics/config/config.hpp"
#include "metrics/tree/scope_tree.hpp"

namespace hccl_diag::metrics {

/// Turns a scope's own samples into its inclusive values.
class Aggregation {
 public:
  explicit Aggregation(const std::vector<Metric>& metrics);

  /// The children must have their totals already. A FILE metric is the sum of all samples, and a formula applies to
  /// those sums; but one that sums leaves applies to each scope's own samples, and its defined results are added up.
  void total(ScopeTree& tree, ScopeId scope, std::span<const ScopeId> children) const;

 private:
  struct Computed {
    std::size_t column;
    const ComputedMetric* metric;
  };

  std::vector<std::size_t> file_columns_;
  std::vector<Computed> computed_;
};

}  // namespace hccl_diag::metrics
