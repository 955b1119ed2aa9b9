#include "metrics/tree/line_index.hpp"

#include <algorithm>

namespace hccl_diag::metrics {

void LineIndex::add(Lines lines, ScopeId statement) {
  if (lines.last <= lines.first) {
    single_lines_[lines.first] = statement;
  } else {
    ranges_.emplace_back(lines, statement);
    flattened_.clear();
  }
}

ScopeId LineIndex::find(std::uint32_t line) {
  if (const auto exact = single_lines_.find(line); exact != single_lines_.end()) return exact->second;
  if (ranges_.empty()) return no_scope;
  if (flattened_.empty()) flatten_ranges();
  return std::prev(flattened_.upper_bound(line))->second;
}

// Paints the widest first, so that narrower ones cover them.
void LineIndex::flatten_ranges() {
  std::stable_sort(ranges_.begin(), ranges_.end(), [](const auto& one, const auto& other) {
    return one.first.last - one.first.first > other.first.last - other.first.first;
  });
  flattened_ = {{0, no_scope}};
  for (const auto& [lines, statement] : ranges_) {
    const auto after = flattened_.upper_bound(lines.last + 1);
    const ScopeId resumed = std::prev(after)->second;
    flattened_.erase(flattened_.lower_bound(lines.first), after);
    flattened_[lines.first] = statement;
    flattened_[lines.last + 1] = resumed;
  }
}

}  // namespace hccl_diag::metrics
