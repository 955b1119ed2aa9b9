#include "metrics/tree/scope_matcher.hpp"

#include <algorithm>

namespace hccl_diag::metrics {
namespace {

constexpr std::string_view unknown_file = "<unknown>";

}  // namespace

ScopeId ScopeMatcher::find(const Key& key) const {
  const auto found = named_.find(key);
  return found == named_.end() ? no_scope : found->second;
}

ScopeId ScopeMatcher::find_or_add(const Key& key, const Scope& scope) {
  const auto [entry, added] = named_.try_emplace(key);
  if (added) entry->second = tree_.add(scope);
  return entry->second;
}

Position ScopeMatcher::enter_program(std::string_view name) {
  if (name.empty()) return {.program = tree_[root_scope].name};
  const NameId program = tree_.intern(finder_.replaced(name));
  if (tree_[root_scope].name == 0) {
    tree_[root_scope].name = program;
    // A structure without a name may have put files into the program's module already.
    if (const ScopeId unnamed = find({ScopeKind::module, root_scope, 0}); unnamed != no_scope) {
      tree_[unnamed].name = program;
      named_.try_emplace({ScopeKind::module, root_scope, program}, unnamed);
    }
  }
  return {.program = program};
}

Position ScopeMatcher::enter_module(Position at, std::string_view name) {
  const NameId id = tree_.intern(finder_.replaced(name));
  at.scope = at.module = find_or_add({ScopeKind::module, root_scope, id}, {ScopeKind::module, at.scope, id});
  return at;
}

NameId ScopeMatcher::source_named(const Position& at, std::string_view name) {
  if (name == unknown_file) {
    const std::filesystem::path module = tree_.name(at.module == no_scope ? at.program : tree_[at.module].name);
    return tree_.intern("Unknown file in " + module.filename().string());
  }
  const SourceFile& source = finder_.find(name);
  const NameId id = tree_.intern(source.name);
  if (source.readable) readable_.insert(id);
  return id;
}

Position ScopeMatcher::enter_file(Position at, std::string_view name) {
  const NameId source = source_named(at, name);
  const Key key(ScopeKind::file, root_scope, source);
  if (at.module == no_scope && find(key) == no_scope) {
    at.scope = find_or_add({ScopeKind::module, at.scope, at.program}, {ScopeKind::module, at.scope, at.program});
  }
  at.scope = at.owner = at.file = find_or_add(key, {ScopeKind::file, at.scope, source, source});
  return at;
}

Position ScopeMatcher::inside_a_file(Position at) { return at.file == no_scope ? enter_file(at, unknown_file) : at; }

ScopeMatcher::Key ScopeMatcher::procedure_key(const Position& at, std::string_view name) {
  name.remove_suffix(name.ends_with('_') ? 1 : 0);
  return {ScopeKind::procedure, at.file, tree_.intern(name)};
}

Position ScopeMatcher::enter_procedure(Position at, std::string_view name) {
  at = inside_a_file(at);
  const Scope procedure{ScopeKind::procedure, at.scope, tree_.intern(name), tree_[at.file].file};
  at.scope = at.owner = find_or_add(procedure_key(at, name), procedure);
  return at;
}

Position ScopeMatcher::enter_group(Position at, std::string_view name) {
  const NameId id = tree_.intern(name);
  at.scope = find_or_add({ScopeKind::group, at.scope, id}, {ScopeKind::group, at.scope, id, tree_[at.scope].file});
  return at;
}

ScopeId ScopeMatcher::statement(const Position& at, std::uint32_t line) {
  if (last_owner_ != at.owner) last_index_ = &statements_[last_owner_ = at.owner];
  LineIndex& index = *last_index_;
  if (const ScopeId known = index.find(line); known != no_scope) return known;
  const Lines lines{line, line};
  const ScopeId added =
      tree_.add({.kind = ScopeKind::statement, .parent = at.owner, .file = tree_[at.owner].file, .lines = lines});
  index.add(lines, added);
  if (tree_[at.owner].kind == ScopeKind::procedure) tree_[at.owner].lines.include(lines);
  return added;
}

ScopeId ScopeMatcher::find_module(std::string_view name) {
  return find({ScopeKind::module, root_scope, tree_.intern(finder_.replaced(name))});
}

ScopeId ScopeMatcher::find_file(const Position& at, std::string_view name) {
  return find({ScopeKind::file, root_scope, source_named(at, name)});
}

ScopeId ScopeMatcher::find_procedure(const Position& at, std::string_view name) {
  return find(procedure_key(at, name));
}

}  // namespace hccl_diag::metrics
