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
Stretch heaviest_stretch(std::size_t count, ValueAt&& value_at) {
  Stretch best;
  Stretch current;
  for (std::size_t place = 0; place < count; ++place) {
    if (current.sum <= 0) current = {place};
    const double value = value_at(place);
    current.sum += std::isnan(value) ? 0 : value;
    current.last = place + 1;
    if (current.sum > best.sum) best = current;
  }
  return best;
}

}  // namespace hccl_diag::collectives
