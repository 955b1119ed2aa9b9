#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace hccl_diag::serving {

struct Distribution {
  std::size_t count = 0;
  double min = 0;
  double mean = 0;
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
};

/// Interpolates linearly at rank (n - 1) * percent / 100. `sorted` must not be empty.
double percentile(std::span<const double> sorted, double percent);

/// These return a distribution of zeros if there are no values.
Distribution describe_sorted(std::span<const double> sorted);
Distribution describe(std::vector<double> values);

/// `values` must not be empty.
double population_deviation(std::span<const double> values);

/// Scales, rounds halves to even and scales back. Near a tie that can differ from exact decimal rounding.
double round_like_numpy(double value, int decimals);

/// The 0.975 quantile of Student's t distribution, for at least one degree of freedom.
double student_t_975(std::size_t degrees_of_freedom);

}  // namespace hccl_diag::serving
