#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "export/cluster/recipes.hpp"

namespace hccl_diag::cluster {
namespace {

constexpr std::size_t max_dixon_count = 100;

/// One-sided critical values at 99.5%, in thousandths, for 3 to 100 values.
constexpr std::array<int, max_dixon_count - 2> dixon_critical{
    994, 920, 823, 744, 680, 723, 676, 638, 707, 675, 649, 672, 649, 629, 611, 595, 580, 568, 556, 545,
    536, 526, 519, 510, 503, 496, 489, 484, 478, 473, 468, 463, 458, 454, 450, 446, 442, 439, 435, 432,
    429, 425, 423, 420, 417, 414, 412, 409, 407, 405, 402, 400, 398, 396, 394, 392, 391, 388, 387, 385,
    383, 382, 380, 379, 377, 376, 374, 372, 371, 370, 368, 368, 366, 365, 364, 363, 361, 360, 359, 358,
    356, 356, 355, 353, 352, 352, 351, 350, 349, 348, 347, 346, 345, 344, 344, 343, 341, 341};

double quantile_of(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - static_cast<double>(below));
}

bool least_fails_dixon_test(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  std::size_t distinct = 1;
  for (std::size_t index = 1; index < count; ++index) distinct += values[index] != values[index - 1] ? 1 : 0;
  if (distinct < 4) return false;
  const double gap = values[count <= 10 ? 1 : 2] - values[0];
  const double range = values[count - (count <= 7 ? 1 : count <= 13 ? 2 : 3)] - values[0];
  return range > 0 && gap / range > dixon_critical[count - 3] / 1000.0;
}

}  // namespace

Distribution::Distribution(std::vector<double> values) : count(values.size()) {
  std::sort(values.begin(), values.end());
  sum = std::accumulate(values.begin(), values.end(), 0.0);
  mean = sum / static_cast<double>(count);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  sample_deviation = std::sqrt(squares / static_cast<double>(count - 1));
  population_deviation = std::sqrt(squares / static_cast<double>(count));
  min = values.front();
  first_quartile = quantile_of(values, 0.25);
  median = quantile_of(values, 0.5);
  third_quartile = quantile_of(values, 0.75);
  max = values.back();
}

bool Distribution::is_far(double value) const { return std::fabs(value - mean) > 3 * population_deviation; }

std::vector<std::size_t> unusually_short(const std::vector<double>& durations) {
  const auto shortest =
      static_cast<std::size_t>(std::min_element(durations.begin(), durations.end()) - durations.begin());
  std::vector<std::size_t> positions;
  if (durations.size() <= max_dixon_count) {
    if (least_fails_dixon_test(durations)) positions.push_back(shortest);
    return positions;
  }
  const Distribution all(durations);
  for (std::size_t position = 0; position < durations.size(); ++position) {
    if (durations[position] < all.mean && all.is_far(durations[position])) positions.push_back(position);
  }
  if (positions.empty() && all.is_far(all.max)) positions.push_back(shortest);
  return positions;
}

}  // namespace hccl_diag::cluster
