#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "io/console.hpp"
#include "metrics/config/xml_file.hpp"
#include "metrics/tree/scope_matcher.hpp"

namespace hccl_diag::metrics {

/// Applies GROUP files, after all samples are in: the innermost scopes listed in a G move under it, with copies of the
/// ancestors that they had.
class Regrouper {
 public:
  Regrouper(ScopeTree& tree, ScopeMatcher& matcher);

  /// Warns of the scopes listed that the tree does not have.
  void read(const XmlFile& file, const WarningSink& warn);

 private:
  struct Context {
    Position listed;              ///< The scope that the enclosing elements name, as it was before any move.
    ScopeId group = no_scope;     ///< The innermost enclosing G.
    ScopeId group_in = no_scope;  ///< The scope that this G is listed in. Copies begin below it.
  };

  /// Returns whether there were any.
  bool read_children(const XmlFile& file, Element parent, ScopeKind kind, const Context& context, int depth);
  void read_scope(const XmlFile& file, Element element, ScopeKind kind, const Context& context, int depth);
  Position match(const XmlFile& file, Element element, ScopeKind kind, Position at);
  ScopeId match_block(ScopeKind kind, Lines lines, const Position& at) const;
  ScopeId copy_in_group(ScopeId original, const Context& context);

  ScopeTree& tree_;
  ScopeMatcher& matcher_;
  std::vector<ScopeId> first_parents_;
  /// Loops and inlined code, by the scope that owns them, kind and first line.
  std::multimap<std::tuple<ScopeId, ScopeKind, std::uint32_t>, ScopeId> blocks_;
  /// The copy of each scope, keyed by its new parent and its original.
  std::map<std::pair<ScopeId, ScopeId>, ScopeId> copies_;
  std::size_t unmatched_ = 0;
  std::string first_unmatched_;
};

}  // namespace hccl_diag::metrics
