#include <algorithm>
#include <cmath>

#include "io/charts/frame.hpp"

namespace hccl_diag::chart {
namespace {

double bar_value(const BarSeries& series, std::size_t category) {
  const bool known = category < series.values.size() && std::isfinite(series.values[category]);
  return known ? std::max(series.values[category], 0.0) : 0;
}

/// The height of each category's tallest bar, or of its stack.
std::vector<double> bar_heights(const Bars& chart) {
  std::vector<double> heights;
  for (const BarSeries& series : chart.series) {
    heights.resize(std::max(heights.size(), series.values.size()));
    for (std::size_t category = 0; category < series.values.size(); ++category) {
      const double value = bar_value(series, category);
      heights[category] = chart.stacked ? heights[category] + value : std::max(heights[category], value);
    }
  }
  return heights;
}

}  // namespace

void draw(Canvas& canvas, const Bars& chart) {
  const std::vector<double> heights = bar_heights(chart);
  Axis x = chart.x;
  while (x.categories.size() < heights.size()) x.categories.push_back(std::to_string(x.categories.size()));
  Extent y;
  y.include(0, chart.y);
  y.include(heights, chart.y);
  FrameOptions options{.title = chart.title};
  for (const BarSeries& series : chart.series) options.legend.push_back(series.name);

  Frame frame(canvas, Scale(x, {}, 0), Scale(chart.y, y, 0.06), options);
  if (heights.empty()) return frame.say_no_data();

  // Categories that share a pixel are represented by their tallest.
  const double slot = frame.x(1) - frame.x(0);
  const auto merged = static_cast<std::size_t>(std::ceil(1 / slot));
  const double group_width = slot < 5 ? std::ceil(slot * static_cast<double>(merged)) : std::min(slot * 0.75, 120.0);
  const double width = chart.stacked ? group_width : group_width / static_cast<double>(chart.series.size());
  const auto level = [&](double value) { return value > 0 ? frame.y(value) : frame.area().bottom; };
  std::vector<double> bases(heights.size());
  canvas.clip(frame.area());
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    const double offset = (chart.stacked ? 0 : static_cast<double>(index) * width) - group_width / 2;
    for (std::size_t first = 0; first < heights.size(); first += merged) {
      const double* tallest =
          std::max_element(heights.data() + first, heights.data() + std::min(first + merged, heights.size()));
      const auto category = static_cast<std::size_t>(tallest - heights.data());
      const double top = bases[category] + bar_value(chart.series[index], category);
      const double left = std::round(frame.x(static_cast<double>(first)) + offset);
      if (top > bases[category]) canvas.rectangle({left, level(top), left + width, level(bases[category])});
      if (chart.stacked) bases[category] = top;
    }
    canvas.fill(series_color(index));
  }
  canvas.unclip();
}

}  // namespace hccl_diag::chart
