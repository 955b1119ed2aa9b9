#include "metrics/tree/regrouper.hpp"

#include "metrics/tree/scope_element.hpp"

namespace hccl_diag::metrics {

Regrouper::Regrouper(ScopeTree& tree, ScopeMatcher& matcher) : tree_(tree), matcher_(matcher) {
  for (ScopeId id = 0; id < tree.size(); ++id) {
    const Scope& scope = tree[id];
    first_parents_.push_back(scope.parent);
    if (scope.kind != ScopeKind::loop && scope.kind != ScopeKind::inlined) continue;
    ScopeId owner = scope.parent;
    while (tree[owner].kind != ScopeKind::procedure && tree[owner].kind != ScopeKind::file) owner = tree[owner].parent;
    blocks_.emplace(std::tuple(owner, scope.kind, scope.lines.first), id);
  }
}

void Regrouper::read(const XmlFile& file, const WarningSink& warn) {
  check_version(file);
  unmatched_ = 0;
  read_children(file, file.root(), ScopeKind::program, {matcher_.enter_program("")}, 1);
  if (unmatched_ == 0) return;
  warn(fmt::format("{} matches no scope of the structure or the profiles{}", first_unmatched_,
                   unmatched_ == 1 ? "" : fmt::format(", nor do {} more", unmatched_ - 1)));
}

bool Regrouper::read_children(const XmlFile& file, Element parent, ScopeKind kind, const Context& context, int depth) {
  file.check_depth(parent, depth);
  bool any = false;
  file.for_each_child(parent, [&](Element element) {
    any = true;
    const ScopeKind inner = child_kind(file, element, kind, Dialect::structure);
    if (inner != ScopeKind::group) return read_scope(file, element, inner, context, depth + 1);
    const Position host{.scope = copy_in_group(context.listed.scope, context)};
    const ScopeId group = matcher_.enter_group(host, file.required(element, "n")).scope;
    read_children(file, element, inner, {context.listed, group, context.listed.scope}, depth + 1);
  });
  return any;
}

void Regrouper::read_scope(const XmlFile& file, Element element, ScopeKind kind, const Context& context, int depth) {
  const Context inside{match(file, element, kind, context.listed), context.group, context.group_in};
  const ScopeId scope = inside.listed.scope;
  if (scope == no_scope) {
    if (++unmatched_ == 1) first_unmatched_ = fmt::format("{}: this <{}>", file.where(element), element.name());
    return;
  }
  const bool innermost = !read_children(file, element, kind, inside, depth);
  if (!innermost || context.group == no_scope) return;

  const ScopeId destination = copy_in_group(first_parents_[scope], context);
  if (tree_.lies_within(destination, scope))
    file.fail_at(element, "<{}> cannot move into a group that lies inside it", element.name());
  tree_[scope].parent = destination;
}

Position Regrouper::match(const XmlFile& file, Element element, ScopeKind kind, Position at) {
  switch (kind) {
    case ScopeKind::module:
      at.scope = at.module = matcher_.find_module(file.required(element, "n"));
      break;
    case ScopeKind::file:
      at.scope = at.owner = at.file = matcher_.find_file(at, file.required(element, "n"));
      break;
    case ScopeKind::procedure:
      at.scope = at.owner = matcher_.find_procedure(at, file.required(element, "n"));
      break;
    case ScopeKind::statement:
      at.scope = matcher_.find_statement(at.owner, lines_of(file, element, kind).first);
      break;
    default:
      at.scope = match_block(kind, lines_of(file, element, kind), at);
  }
  return at;
}

// Nested loops often share their lines. Outer ones were added first, so the first after `at.scope` is meant.
ScopeId Regrouper::match_block(ScopeKind kind, Lines lines, const Position& at) const {
  const auto [first, last] = blocks_.equal_range({at.owner, kind, lines.first});
  for (auto block = first; block != last; ++block) {
    const bool ends_alike = lines.last == lines.first || lines.last == tree_[block->second].lines.last;
    if (block->second > at.scope && ends_alike) return block->second;
  }
  return no_scope;
}

ScopeId Regrouper::copy_in_group(ScopeId original, const Context& context) {
  if (context.group == no_scope) return original;
  if (original == context.group_in || original == root_scope) return context.group;
  const ScopeId parent = copy_in_group(first_parents_[original], context);
  const auto [entry, added] = copies_.try_emplace({parent, original});
  if (added) {
    Scope copy = tree_[original];
    copy.parent = parent;
    copy.sampled = false;
    entry->second = tree_.add(copy);
  }
  return entry->second;
}

}  // namespace hccl_diag::metrics
