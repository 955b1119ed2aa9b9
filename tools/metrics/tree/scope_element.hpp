#pragma once

#include <optional>

#include "metrics/config/xml_file.hpp"
#include "metrics/tree/scope.hpp"

// What the PGM and PROFILE formats have in common.

namespace hccl_diag::metrics {

enum class Dialect : std::uint8_t { structure, profile };

/// The kind of scope that `element` stands for. Fails if it is none, or cannot stand in a scope of kind `parent`.
ScopeKind child_kind(const XmlFile& file, Element element, ScopeKind parent, Dialect dialect);

std::optional<std::uint32_t> parse_line_number(std::string_view text);

/// The attributes b and e. Only a statement must have b.
Lines lines_of(const XmlFile& file, Element element, ScopeKind kind);

/// A statement's attribute b, which alone decides where a sample belongs.
std::uint32_t first_line_of_statement(const XmlFile& file, Element element);

/// Fails unless the root has a version of at least 3.0.
void check_version(const XmlFile& file);

}  // namespace hccl_diag::metrics
