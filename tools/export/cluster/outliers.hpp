#pragma once

#include <cstddef>
#include <vector>

namespace hccl_diag::cluster {

struct Distribution {
  /// `values` must not be empty.
  explicit Distribution(std::vector<double> values);

  /// Whether `value` is more than three population deviations from the mean.
  bool is_far(double value) const;

  std::size_t count = 0;
  double sum = 0;
  double mean = 0;
  double sample_deviation = 0;
  double population_deviation = 0;
  double min = 0;
  double first_quartile = 0;
  double median = 0;
  double third_quartile = 0;
  double max = 0;
};

/// The positions of the ranks whose time in an op is too short to be chance: they came late, and the others waited.
/// Up to 100 ranks this is Dixon's test at 99.5%, which needs four distinct values and finds at most one.
std::vector<std::size_t> unusually_short(const std::vector<double>& durations);

}  // namespace hccl_diag::cluster
