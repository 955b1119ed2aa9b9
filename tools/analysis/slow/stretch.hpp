#pragma once

#include <cmath>
#include <cstddef>

namespace hccl_diag::collectives {

/// The indices from `first` up to, but not including, `last`.
struct Stretch {
  std::size_t first = 0;
  std::size_t last = 0;
  double sum = 0;
};

/// Returns the consecutive indices below `count` whose values have the largest sum. It is empty if no value is above 0,
/// and NaN counts as 0.
template <class ValueAt>
Stretch maximum_subarray(std::size_t count, ValueAt&& value_at) {
  Stretch best;
  Stretch current;
  for (std::size_t position = 0; position < count; ++position) {
    if (current.sum <= 0) current = {position};
    const double value = value_at(position);
    current.sum += std::isnan(value) ? 0 : value;
    current.last = position + 1;
    if (current.sum > best.sum) best = current;
  }
  return best;
}

}  // namespace hccl_diag::collectives
