#include "io/input/suggestion.hpp"

#include <algorithm>
#include <numeric>

#include "io/input/text.hpp"

namespace hccl_diag {
namespace {

constexpr std::size_t longest_compared_name = 200;

/// Counts the insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::move(above);
    above = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> closest_name(std::string_view typed, const std::vector<std::string_view>& known) {
  if (typed.size() > longest_compared_name) return std::nullopt;
  const std::string lower = lower_case(typed);
  std::optional<std::string_view> closest;
  std::size_t distance_to_beat = (typed.size() + 1) / 3 + 1;
  for (const std::string_view name : known) {
    const std::size_t distance = edit_distance(lower, lower_case(name.substr(0, 2 * longest_compared_name)));
    if (distance < distance_to_beat) {
      closest = name;
      distance_to_beat = distance;
    }
  }
  return closest;
}

}  // namespace hccl_diag
