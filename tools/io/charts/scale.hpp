#pragma once

#include <limits>
#include <string>
#include <vector>

#include "io/charts/chart.hpp"

namespace hccl_diag::chart {

/// The range of the data that an axis can show.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value, const Axis& axis);
  void include(const std::vector<double>& values, const Axis& axis);
};

/// False for NaN and infinity, and on a logarithmic axis for what is not positive.
bool can_show(const Axis& axis, double value);

/// `value` in its unit, with three significant digits.
std::string value_text(double value, Unit unit);

struct Tick {
  double value = 0;
  std::string label;
};

/// Maps an axis' values to the range 0 to 1. The axis must outlive it.
class Scale {
 public:
  /// `margin` is the share of the range that is added at an end that is neither fixed nor zero.
  Scale(const Axis& axis, Extent data, double margin);

  const Axis& axis() const { return *axis_; }
  double fraction(double value) const { return (transformed(value) - low_) / (high_ - low_); }
  /// Round values, at most about `count` of them.
  std::vector<Tick> ticks(double count) const;

 private:
  double transformed(double value) const;
  std::vector<Tick> linear_ticks(double low, double high, double count) const;
  std::vector<Tick> logarithmic_ticks(double count) const;
  std::vector<Tick> category_ticks(double count) const;

  const Axis* axis_;
  double low_;  ///< Transformed, as is `high_`.
  double high_;
};

}  // namespace hccl_diag::chart
