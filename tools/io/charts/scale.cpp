#include "io/charts/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/utf8.hpp"

namespace hccl_diag::chart {
namespace {

/// What a number is divided by, and the text that then follows it.
struct Magnitude {
  double divisor = 1;
  std::string_view suffix;
};

Magnitude largest_fitting(double size, double step, std::initializer_list<std::string_view> suffixes) {
  Magnitude magnitude{1, *suffixes.begin()};
  for (const auto* next = suffixes.begin() + 1; next != suffixes.end() && size >= magnitude.divisor * step; ++next) {
    magnitude = {magnitude.divisor * step, *next};
  }
  return magnitude;
}

Magnitude magnitude_for(double size, Unit unit) {
  switch (unit) {
    case Unit::nanoseconds:
      return largest_fitting(size, 1000, {" ns", " us", " ms", " s"});
    case Unit::bytes:
      return largest_fitting(size, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
    case Unit::bytes_per_second:
      return largest_fitting(size, 1000, {" B/s", " kB/s", " MB/s", " GB/s", " TB/s"});
    case Unit::fraction:
      return {0.01, "%"};
    case Unit::plain:
      return size < 1e5 ? Magnitude{} : largest_fitting(size, 1000, {"", "k", "M", "G", "T"});
    default:
      return {};
  }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

}  // namespace

bool can_show(const Axis& axis, double value) { return std::fabs(value) < 1e300 && (!axis.logarithmic || value > 0); }

void Extent::include(double value, const Axis& axis) {
  if (!can_show(axis, value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

void Extent::include(const std::vector<double>& values, const Axis& axis) {
  for (const double value : values) include(value, axis);
}

std::string value_text(double value, Unit unit) {
  const Magnitude magnitude = magnitude_for(std::fabs(value), unit);
  const double scaled = value / magnitude.divisor;
  if (std::fabs(scaled) >= 100 && std::fabs(scaled) < 1e15) return fmt::format("{:.0f}{}", scaled, magnitude.suffix);
  return fmt::format("{:.3g}{}", scaled, magnitude.suffix);
}

Scale::Scale(const Axis& axis, Extent data, double margin) : axis_(&axis) {
  if (!axis.categories.empty()) {
    low_ = -0.5;
    high_ = static_cast<double>(axis.categories.size()) - 0.5;
    return;
  }
  if (data.low > data.high) data = {axis.logarithmic ? 1.0 : 0.0, 10};
  const double low = axis.min && can_show(axis, *axis.min) ? *axis.min : data.low;
  const double high = axis.max && can_show(axis, *axis.max) ? *axis.max : data.high;
  low_ = transformed(low);
  high_ = std::max(transformed(high), low_);
  const bool flat = high_ - low_ <= std::fabs(low_) * 1e-13;
  const double padding = !flat ? (high_ - low_) * margin : low_ == 0 || axis.logarithmic ? 1 : std::fabs(low_) / 10;
  if (!axis.min && low != 0) low_ -= padding;
  if (!axis.max || flat) high_ += padding;
}

double Scale::transformed(double value) const { return axis_->logarithmic ? std::log2(value) : value; }

std::vector<Tick> Scale::ticks(double count) const {
  count = std::max(count, 2.5);
  if (!axis_->categories.empty()) return category_ticks(count);
  if (!axis_->logarithmic) return linear_ticks(low_, high_, count);
  std::vector<Tick> ticks = logarithmic_ticks(count);
  return ticks.size() >= 2 ? ticks : linear_ticks(std::exp2(low_), std::exp2(high_), count);
}

std::vector<Tick> Scale::linear_ticks(double low, double high, double count) const {
  const Magnitude magnitude = magnitude_for(std::max(std::fabs(low), std::fabs(high)), axis_->unit);
  low /= magnitude.divisor;
  high /= magnitude.divisor;
  const double step = std::max(round_step((high - low) / count), axis_->unit == Unit::whole ? 1.0 : 0.0);
  const int decimals = static_cast<int>(std::clamp(std::ceil(-std::log10(step) - 1e-9), 0.0, 15.0));
  std::vector<Tick> ticks;
  const double first = std::ceil(low / step - 1e-9);
  for (int index = 0; index <= count && (first + index) * step <= high + step * 1e-9; ++index) {
    const double value = (first + index) * step;
    ticks.push_back(
        {value * magnitude.divisor, value == 0 ? "0" : fmt::format("{:.{}f}{}", value, decimals, magnitude.suffix)});
  }
  return ticks;
}

std::vector<Tick> Scale::logarithmic_ticks(double count) const {
  const double base = axis_->unit == Unit::bytes ? 2 : 10;
  const double low = low_ / std::log2(base);
  const double high = high_ / std::log2(base);
  const int stride = static_cast<int>(std::ceil((high - low) / count));
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::ceil(low / stride - 1e-9)) * stride; power <= high + 1e-9; power += stride) {
    const double value = std::pow(base, power);
    ticks.push_back({value, value_text(value, axis_->unit)});
  }
  return ticks;
}

std::vector<Tick> Scale::category_ticks(double count) const {
  const std::vector<std::string>& names = axis_->categories;
  const auto stride = static_cast<std::size_t>(round_step(std::max(static_cast<double>(names.size()) / count, 1.0)));
  std::vector<Tick> ticks;
  for (std::size_t index = 0; index < names.size(); index += stride) {
    ticks.push_back({static_cast<double>(index), shortened(names[index], 28)});
  }
  return ticks;
}

}  // namespace hccl_diag::chart
