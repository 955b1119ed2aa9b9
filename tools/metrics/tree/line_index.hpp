#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "metrics/tree/scope.hpp"

namespace hccl_diag::metrics {

/// Which statement of one procedure takes the samples of a line: the narrowest that covers it, and of equals the last.
class LineIndex {
 public:
  void add(Lines lines, ScopeId statement);
  /// `no_scope` if there is none.
  ScopeId find(std::uint32_t line);

 private:
  void flatten_ranges();

  std::unordered_map<std::uint32_t, ScopeId> single_lines_;
  std::vector<std::pair<Lines, ScopeId>> ranges_;
  /// Made from `ranges_` on need: each entry holds from its line up to the next entry's.
  std::map<std::uint32_t, ScopeId> flattened_;
};

}  // namespace hccl_diag::metrics
