#include "metrics/tree/scope_tree.hpp"

#include "io/error.hpp"

namespace hccl_diag::metrics {
namespace {

constexpr std::size_t max_tree_values = 500'000'000;

}  // namespace

ScopeTree::ScopeTree(std::size_t columns) : columns_(columns) {
  intern("");
  add({ScopeKind::program});
}

ScopeId ScopeTree::add(const Scope& scope) {
  if (scopes_.size() % block_rows == 0) {
    if (scopes_.size() * columns_ > max_tree_values) {
      fail("{} scopes with {} metrics are more than the limit of {} values", scopes_.size(), columns_, max_tree_values);
    }
    blocks_.emplace_back(block_rows * columns_);
  }
  scopes_.push_back(scope);
  return static_cast<ScopeId>(scopes_.size() - 1);
}

NameId ScopeTree::intern(std::string_view name) {
  if (const auto known = name_ids_.find(name); known != name_ids_.end()) return known->second;
  const auto id = static_cast<NameId>(names_.size());
  name_ids_.emplace(names_.emplace_back(name), id);
  return id;
}

bool ScopeTree::lies_within(ScopeId scope, ScopeId outer) const {
  while (scope != no_scope && scope != outer) scope = scopes_[scope].parent;
  return scope == outer;
}

}  // namespace hccl_diag::metrics
