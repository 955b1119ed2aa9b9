#include "metrics/tree/metric_view.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "metrics/tree/aggregation.hpp"

namespace hccl_diag::metrics {
namespace {

/// The children of every scope that has samples in or below it, and no others.
class SampledChildren {
 public:
  explicit SampledChildren(const ScopeTree& tree) : starts_(tree.size() + 2) {
    std::vector<bool> kept(tree.size());
    for (ScopeId sampled = 0; sampled < tree.size(); ++sampled) {
      if (!tree[sampled].sampled) continue;
      for (ScopeId scope = sampled; scope != root_scope && !kept[scope]; scope = tree[scope].parent) {
        kept[scope] = true;
        ++starts_[tree[scope].parent + 2];
      }
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    children_.resize(starts_.back());
    for (ScopeId scope = 0; scope < tree.size(); ++scope) {
      if (kept[scope]) children_[starts_[tree[scope].parent + 1]++] = scope;
    }
  }

  std::span<ScopeId> of(ScopeId parent) {
    return {children_.data() + starts_[parent], children_.data() + starts_[parent + 1]};
  }

  std::vector<MetricView::Row> depth_first() {
    std::vector<MetricView::Row> rows = {{root_scope, 0, 0}};
    rows.reserve(children_.size() + 1);
    std::vector<std::pair<std::size_t, std::span<ScopeId>>> open = {{0, of(root_scope)}};
    while (!open.empty()) {
      auto& [row, left] = open.back();
      if (left.empty()) {
        rows[row].end = static_cast<std::uint32_t>(rows.size());
        open.pop_back();
        continue;
      }
      rows.push_back({left.front(), static_cast<std::uint32_t>(open.size()), 0});
      left = left.subspan(1);
      open.emplace_back(rows.size() - 1, of(rows.back().scope));
    }
    return rows;
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<ScopeId> children_;
};

void sort_siblings(std::span<ScopeId> siblings, const ScopeTree& tree, std::size_t metric) {
  std::sort(siblings.begin(), siblings.end(), [&](ScopeId one, ScopeId other) {
    const double mine = sort_key(tree.values(one)[metric]);
    const double theirs = sort_key(tree.values(other)[metric]);
    if (mine != theirs) return mine > theirs;
    return std::tie(tree.name(tree[one].name), tree[one].lines.first, one) <
           std::tie(tree.name(tree[other].name), tree[other].lines.first, other);
  });
}

}  // namespace

MetricView::MetricView(Config config, ScopeTree tree, std::set<NameId> readable_sources)
    : config_(std::move(config)), tree_(std::move(tree)), readable_sources_(std::move(readable_sources)) {
  SampledChildren children(tree_);
  Aggregation aggregation(config_.metrics);
  const std::size_t sorting = config_.sorting_metric();
  rows_ = children.depth_first();
  for (auto row = rows_.rbegin(); row != rows_.rend(); ++row) {
    aggregation.total(tree_, row->scope, children.of(row->scope));
    sort_siblings(children.of(row->scope), tree_, sorting);
  }
  rows_ = children.depth_first();
}

const std::string& MetricView::title() const {
  return config_.title.empty() ? name(tree_[root_scope].name) : config_.title;
}

double MetricView::percent(const Row& row, std::size_t metric) const {
  const double whole = tree_.values(root_scope)[metric];
  const double share = whole == 0 ? undefined : 100 * values(row)[metric] / whole;
  return std::isfinite(share) ? share : undefined;
}

std::string MetricView::label(const Row& row) const {
  const Scope& labelled = scope(row);
  std::string text(tag_of(labelled.kind));
  text += ' ';
  if (labelled.name != 0 || labelled.kind < ScopeKind::loop) return text + name(labelled.name);
  text += std::to_string(labelled.lines.first);
  if (labelled.kind != ScopeKind::statement || labelled.lines.last != labelled.lines.first) {
    text += '-' + std::to_string(labelled.lines.last);
  }
  return text;
}

std::vector<NameId> MetricView::sources() const {
  std::set<NameId> left = readable_sources_;
  std::vector<NameId> sources;
  for (const Row& row : rows_) {
    if (scope(row).kind != ScopeKind::statement && left.erase(scope(row).file) == 1) sources.push_back(scope(row).file);
  }
  return sources;
}

}  // namespace hccl_diag::metrics
