#pragma once

#include <span>
#include <string>

#include "metrics/config/xml_file.hpp"
#include "metrics/tree/scope_matcher.hpp"

namespace hccl_diag::metrics {

/// A metric of a profile that is wanted in a column of the tree.
struct Selection {
  std::string short_name;
  std::size_t column;
  std::string named_at;
};

/// Adds the selected samples of a PROFILE document to the scopes that they belong to.
void read_profile(const XmlFile& file, std::span<const Selection> selections, ScopeTree& tree, ScopeMatcher& matcher);

}  // namespace hccl_diag::metrics
