#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

namespace hccl_diag::metrics {

using ScopeId = std::uint32_t;
inline constexpr ScopeId no_scope = std::numeric_limits<ScopeId>::max();
inline constexpr ScopeId root_scope = 0;

enum class ScopeKind : std::uint8_t { program, module, file, procedure, loop, inlined, statement, group };

/// The element that stands for each kind in the XML formats.
inline constexpr std::string_view scope_tags[] = {"PGM", "LM", "F", "P", "L", "A", "S", "G"};

constexpr std::string_view tag_of(ScopeKind kind) { return scope_tags[static_cast<std::size_t>(kind)]; }

/// 0 where they are not known.
struct Lines {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  void include(Lines other) {
    if (other.first == 0) return;
    first = first == 0 ? other.first : std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

/// A position in a tree's table of names. The first is empty.
using NameId = std::uint32_t;

struct Scope {
  ScopeKind kind;
  ScopeId parent = no_scope;
  NameId name = 0;
  NameId file = 0;  ///< The source file that its lines are in.
  NameId link_name = 0;
  Lines lines;
  bool sampled = false;  ///< It has a sample of its own that is not 0.
};

}  // namespace hccl_diag::metrics
