#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "metrics/tree/scope.hpp"

namespace hccl_diag::metrics {

/// Scopes, each with a row of values. A scope's parent may change, and need not come before it.
class ScopeTree {
 public:
  explicit ScopeTree(std::size_t columns);
  ScopeTree(ScopeTree&&) = default;

  ScopeId add(const Scope& scope);
  std::size_t size() const { return scopes_.size(); }
  Scope& operator[](ScopeId scope) { return scopes_[scope]; }
  const Scope& operator[](ScopeId scope) const { return scopes_[scope]; }

  /// Returns the scope's values, which start at 0. They never move in memory.
  std::span<double> values(ScopeId scope) {
    return {&blocks_[scope / block_rows][scope % block_rows * columns_], columns_};
  }
  std::span<const double> values(ScopeId scope) const { return const_cast<ScopeTree&>(*this).values(scope); }

  NameId intern(std::string_view name);
  const std::string& name(NameId name) const { return names_[name]; }

  /// Whether `outer` is the scope or one of its ancestors.
  bool lies_within(ScopeId scope, ScopeId outer) const;

 private:
  static constexpr std::size_t block_rows = 1024;

  std::size_t columns_;
  std::vector<Scope> scopes_;
  std::vector<std::vector<double>> blocks_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, NameId> name_ids_;
};

}  // namespace hccl_diag::metrics
