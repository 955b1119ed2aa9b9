// The order statistics and the search for a peak that the analyses share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace hccl_diag::collectives {

/// The value that would be at `index` if `values` were sorted. Reorders them.
template <class T>
T nth_smallest(std::vector<T>& values, std::size_t index) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(index);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/// Returns one of the values, the lower one where the fraction falls between two, or 0 if there are none.
template <class T>
T quantile(std::vector<T> values, double fraction) {
  return values.empty() ? T{} : nth_smallest(values, static_cast<std::size_t>(fraction * (values.size() - 1)));
}

template <class T>
T median(std::vector<T> values) {
  return quantile(std::move(values), 0.5);
}

/// Given one value for each rank, returns one that two late ranks cannot raise: the lower median, or the least of up to
/// three. It reorders the values, which must not be empty.
template <class T>
T punctual(std::vector<T>& values) {
  return nth_smallest(values, values.size() <= 3 ? 0 : (values.size() - 1) / 2);
}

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
