#pragma once

#include <cmath>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "metrics/config/config.hpp"
#include "metrics/tree/scope_tree.hpp"

namespace hccl_diag::metrics {

/// Puts undefined values below all others.
inline double sort_key(double value) { return std::isnan(value) ? -HUGE_VAL : value; }

/// The result: the scopes that have samples in or below them, in display order, with the value of every metric.
class MetricView {
 public:
  struct Row {
    ScopeId scope;
    std::uint32_t depth;
    std::uint32_t end;  ///< The row after its last descendant.
  };

  /// `tree` holds each scope's own samples. Siblings descend by the sorting metric, undefined values last, and then
  /// ascend by name and line.
  MetricView(Config config, ScopeTree tree, std::set<NameId> readable_sources);

  const Config& config() const { return config_; }
  const std::vector<Row>& rows() const { return rows_; }
  const Scope& scope(const Row& row) const { return tree_[row.scope]; }
  const std::string& name(NameId name) const { return tree_.name(name); }
  /// The configuration's, or else the program's name.
  const std::string& title() const;

  /// By metric; NaN where undefined.
  std::span<const double> values(const Row& row) const { return tree_.values(row.scope); }
  /// Of the whole program's value; NaN if that is 0 or either is undefined.
  double percent(const Row& row, std::size_t metric) const;

  /// "P sweep", "L 14-20", "S 15"
  std::string label(const Row& row) const;

  /// The readable source files of the rows, in order of first appearance.
  std::vector<NameId> sources() const;

 private:
  Config config_;
  ScopeTree tree_;
  std::set<NameId> readable_sources_;
  std::vector<Row> rows_;
};

}  // namespace hccl_diag::metrics
