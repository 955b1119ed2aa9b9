#pragma once

#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "metrics/tree/line_index.hpp"
#include "metrics/tree/scope_tree.hpp"
#include "metrics/tree/source_finder.hpp"

namespace hccl_diag::metrics {

/// Where a reader is in its document, in terms of the tree.
struct Position {
  NameId program = 0;          ///< The document's own, which names the module of files that are in none.
  ScopeId scope = root_scope;  ///< The innermost one, and the parent of new ones.
  ScopeId module = no_scope;
  ScopeId file = no_scope;
  ScopeId owner = no_scope;  ///< The procedure, or else the file, that statements are matched in.
};

/// Decides which scope of the tree a name or a line in a document means. Each `enter` returns the position inside that
/// scope, which is created if it is new.
class ScopeMatcher {
 public:
  ScopeMatcher(ScopeTree& tree, const Config& config) : tree_(tree), finder_(config) {}

  /// The first program with a name names the root.
  Position enter_program(std::string_view name);
  Position enter_module(Position at, std::string_view name);
  /// A file is one scope in the whole program, in the module that first had it.
  Position enter_file(Position at, std::string_view name);
  /// One trailing underscore, as Fortran compilers add, is ignored when names are matched.
  Position enter_procedure(Position at, std::string_view name);
  Position enter_group(Position at, std::string_view name);
  /// `at`, or if that is in no file, the position inside its module's unknown file.
  Position inside_a_file(Position at);

  /// The statement that takes the line's samples. A line that no structure lists becomes a child of `at.owner`.
  ScopeId statement(const Position& at, std::uint32_t line);
  void index_statement(ScopeId owner, ScopeId statement) { statements_[owner].add(tree_[statement].lines, statement); }

  /// These create nothing, and return `no_scope` for what is not there.
  ScopeId find_module(std::string_view name);
  ScopeId find_file(const Position& at, std::string_view name);
  ScopeId find_procedure(const Position& at, std::string_view name);
  ScopeId find_statement(ScopeId owner, std::uint32_t line) { return statements_[owner].find(line); }

  /// The identity of a source file, as `Scope::file` holds it.
  NameId source_named(const Position& at, std::string_view name);
  /// The sources that can be read, of those named so far.
  const std::set<NameId>& readable_sources() const { return readable_; }

 private:
  /// A kind, the scope that the name is unique in, and the name.
  using Key = std::tuple<ScopeKind, ScopeId, NameId>;

  Key procedure_key(const Position& at, std::string_view name);
  ScopeId find(const Key& key) const;
  ScopeId find_or_add(const Key& key, const Scope& scope);

  ScopeTree& tree_;
  SourceFinder finder_;
  std::map<Key, ScopeId> named_;
  std::unordered_map<ScopeId, LineIndex> statements_;
  ScopeId last_owner_ = no_scope;
  /// The index of `last_owner_`, cached because statements come in runs.
  LineIndex* last_index_ = nullptr;
  std::set<NameId> readable_;
};

}  // namespace hccl_diag::metrics
