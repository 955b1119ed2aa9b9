#include "metrics/tree/structure_reader.hpp"

#include "metrics/tree/scope_element.hpp"

namespace hccl_diag::metrics {

void StructureReader::read(const XmlFile& file) {
  check_version(file);
  const Position top = matcher_.enter_program(attribute_of(file.root(), "n").value_or(""));
  read_children(file, file.root(), ScopeKind::program, top, 1);
}

void StructureReader::read_children(const XmlFile& file, Element parent, ScopeKind kind, const Position& at,
                                    int depth) {
  file.check_depth(parent, depth);
  file.for_each_child(parent, [&](Element element) {
    const ScopeKind inner = child_kind(file, element, kind, Dialect::structure);
    read_children(file, element, inner, enter(file, element, inner, at), depth + 1);
  });
}

Position StructureReader::enter(const XmlFile& file, Element element, ScopeKind kind, const Position& at) {
  switch (kind) {
    case ScopeKind::module:
      return matcher_.enter_module(at, file.required(element, "n"));
    case ScopeKind::file:
      return matcher_.enter_file(at, file.required(element, "n"));
    case ScopeKind::group:
      return matcher_.enter_group(at, file.required(element, "n"));
    case ScopeKind::procedure:
      return enter_procedure(file, element, at);
    default:
      return enter_code(file, element, kind, matcher_.inside_a_file(at));
  }
}

Position StructureReader::enter_procedure(const XmlFile& file, Element element, Position at) {
  at = matcher_.enter_procedure(at, file.required(element, "n"));
  const std::string_view addresses = attribute_of(element, "vma").value_or("");
  if (!addresses.empty() && addresses != "{}" && !with_addresses_.insert(at.scope).second) {
    // Another function of the same name. Profiles cannot tell the two apart, so the first keeps the samples.
    at.scope = at.owner = tree_.add(Scope(tree_[at.scope]));
  }
  Scope& procedure = tree_[at.scope];
  procedure.lines.include(lines_of(file, element, ScopeKind::procedure));
  if (procedure.link_name == 0) procedure.link_name = tree_.intern(attribute_of(element, "ln").value_or(""));
  return at;
}

Position StructureReader::enter_code(const XmlFile& file, Element element, ScopeKind kind, Position at) {
  Scope scope{.kind = kind, .parent = at.scope, .file = tree_[at.scope].file, .lines = lines_of(file, element, kind)};
  if (kind == ScopeKind::inlined) {
    scope.name = tree_.intern(attribute_of(element, "n").value_or(""));
    const std::string_view source = attribute_of(element, "f").value_or("");
    if (!source.empty()) scope.file = matcher_.source_named(at, source);
  }
  at.scope = tree_.add(scope);
  // The lines of code inlined from another file mean nothing in this one.
  if (kind == ScopeKind::statement && scope.file == tree_[at.file].file) matcher_.index_statement(at.owner, at.scope);
  return at;
}

}  // namespace hccl_diag::metrics
