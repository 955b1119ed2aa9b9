#pragma once

#include <set>

#include "metrics/config/xml_file.hpp"
#include "metrics/tree/scope_matcher.hpp"

namespace hccl_diag::metrics {

/// Merges PGM documents into the tree, before any profile.
class StructureReader {
 public:
  StructureReader(ScopeTree& tree, ScopeMatcher& matcher) : tree_(tree), matcher_(matcher) {}

  void read(const XmlFile& file);

 private:
  void read_children(const XmlFile& file, Element parent, ScopeKind kind, const Position& at, int depth);
  Position enter(const XmlFile& file, Element element, ScopeKind kind, const Position& at);
  Position enter_procedure(const XmlFile& file, Element element, Position at);
  Position enter_code(const XmlFile& file, Element element, ScopeKind kind, Position at);

  ScopeTree& tree_;
  ScopeMatcher& matcher_;
  std::set<ScopeId> with_addresses_;  ///< The procedures that have address ranges.
};

}  // namespace hccl_diag::metrics
