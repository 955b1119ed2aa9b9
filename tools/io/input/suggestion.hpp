#pragma once

#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hccl_diag {

/// Returns the known name of which `typed` is most likely a misspelling, if any is close.
std::optional<std::string_view> closest_name(std::string_view typed, const std::vector<std::string_view>& known);

/// Returns the end of an error message: `; did you mean "cycles"?`, or nothing. `known` is a container of strings.
template <class Names>
std::string did_you_mean(std::string_view typed, const Names& known) {
  const auto closest = closest_name(typed, std::vector<std::string_view>(std::begin(known), std::end(known)));
  return closest ? "; did you mean \"" + std::string(*closest) + "\"?" : "";
}

}  // namespace hccl_diag
