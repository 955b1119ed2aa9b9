#include "serving/analysis/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hccl_diag::serving {
namespace {

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// P(|T| < sqrt(degrees) * tan(angle)), which is a finite series for whole degrees of freedom.
double central_t_probability(double angle, std::size_t degrees) {
  const bool odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double series = 0;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= degrees; power += 2) {
    series += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * series) : std::sin(angle) * series;
}

}  // namespace

double percentile(std::span<const double> sorted, double percent) {
  const double rank = static_cast<double>(sorted.size() - 1) * percent / 100;
  const auto below = static_cast<std::size_t>(rank);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return sorted[below] + (sorted[above] - sorted[below]) * (rank - static_cast<double>(below));
}

Distribution describe_sorted(std::span<const double> sorted) {
  if (sorted.empty()) return {};
  return {.count = sorted.size(),
          .min = sorted.front(),
          .mean = mean_of(sorted),
          .p50 = percentile(sorted, 50),
          .p90 = percentile(sorted, 90),
          .p99 = percentile(sorted, 99),
          .max = sorted.back()};
}

Distribution describe(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return describe_sorted(values);
}

double population_deviation(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size()));
}

double round_like_numpy(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::nearbyint(value * scale) / scale;
}

double student_t_975(std::size_t degrees_of_freedom) {
  const auto degrees = static_cast<double>(degrees_of_freedom);
  if (degrees_of_freedom > 10'000) {
    // The Cornish-Fisher expansion around the normal quantile; here its next term is below 1e-11.
    constexpr double z = 1.959963984540054;
    constexpr double first = (z * z + 1) * z / 4;
    constexpr double second = ((5 * z * z + 16) * z * z + 3) * z / 96;
    return z + (first + second / degrees) / degrees;
  }
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 60; ++step) {
    const double middle = std::midpoint(low, high);
    (central_t_probability(middle, degrees_of_freedom) < 0.95 ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(low);
}

}  // namespace hccl_diag::serving
