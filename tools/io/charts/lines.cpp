#include <algorithm>
#include <cmath>
#include <set>

#include "io/charts/frame.hpp"

namespace hccl_diag::chart {
namespace {

constexpr Color marker_red = 0xc62f2f;

/// Of the points in each column of pixels, keeps the first, the highest, the lowest and the last.
std::vector<Point> thinned_curve(const std::vector<Point>& points) {
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto end =
        std::find_if(first + 1, points.end(), [&](Point point) { return std::floor(point.x) != std::floor(first->x); });
    if (end - first <= 4) {
      kept.insert(kept.end(), first, end);
    } else {
      const auto [top, bottom] = std::minmax_element(first, end, [](Point a, Point b) { return a.y < b.y; });
      kept.insert(kept.end(), {*first, *std::min(top, bottom), *std::max(top, bottom), end[-1]});
    }
    first = end;
  }
  return kept;
}

/// The stretches between gaps, in pixels.
std::vector<std::vector<Point>> stretches_of(const Series& series, const Lines& chart, const Frame& frame) {
  std::vector<std::vector<Point>> stretches;
  bool after_gap = true;
  for (std::size_t index = 0; index < std::min(series.x.size(), series.y.size()); ++index) {
    const bool shown = can_show(chart.x, series.x[index]) && can_show(chart.y, series.y[index]);
    if (shown && after_gap) stretches.emplace_back();
    if (shown) {
      const Point point{frame.x(series.x[index]), frame.y(series.y[index])};
      if (series.stroke == Stroke::steps && !after_gap)
        stretches.back().push_back({point.x, stretches.back().back().y});
      stretches.back().push_back(point);
    }
    after_gap = !shown;
  }
  return stretches;
}

void draw_dots(Canvas& canvas, const std::vector<Point>& dots, Color color) {
  const bool crowded = dots.size() > 300;
  std::set<std::pair<double, double>> taken;
  for (const Point& dot : dots) {
    if (!crowded) {
      canvas.circle(dot, 3.5);
    } else if (taken.emplace(std::floor(dot.x / 3), std::floor(dot.y / 3)).second) {
      canvas.rectangle({dot.x - 1.5, dot.y - 1.5, dot.x + 1.5, dot.y + 1.5});
    }
  }
  canvas.fill(color);
}

void draw_series(Canvas& canvas, const Frame& frame, const Lines& chart, const Series& series, Color color) {
  for (std::size_t index = 0; index < std::min({series.x.size(), series.low.size(), series.high.size()}); ++index) {
    if (!can_show(chart.y, series.low[index]) || !can_show(chart.y, series.high[index])) continue;
    const Box bar{frame.x(series.x[index]), frame.y(series.high[index]), 0, frame.y(series.low[index])};
    canvas.line({bar.left, bar.top}, {bar.left, bar.bottom});
    for (const double level : {bar.top, bar.bottom}) canvas.line({bar.left - 5, level}, {bar.left + 5, level});
  }
  const bool dotted = series.stroke == Stroke::points || series.stroke == Stroke::line_and_points;
  std::vector<Point> dots;
  for (const std::vector<Point>& stretch : stretches_of(series, chart, frame)) {
    if (series.stroke != Stroke::points && stretch.size() > 1) canvas.polyline(thinned_curve(stretch));
    if (dotted || stretch.size() == 1) dots.insert(dots.end(), stretch.begin(), stretch.end());
  }
  canvas.stroke(color, 1.6);
  draw_dots(canvas, dots, color);
}

void draw_markers(Canvas& canvas, const Frame& frame, const std::vector<Marker>& markers) {
  const Box& area = frame.area();
  double last_label = -100;
  for (const Marker& marker : markers) {
    const double x = frame.x(marker.x);
    if (!(x >= area.left && x <= area.right)) continue;
    canvas.line({x, area.top}, {x, area.bottom});
    canvas.stroke(marker_red, 1, true);
    if (std::fabs(x - last_label) < 14) continue;
    canvas.text({x + 9, area.top + 2}, marker.label,
                {.anchor = Anchor::end, .color = marker_red, .size = 11, .upwards = true});
    last_label = x;
  }
}

}  // namespace

void draw(Canvas& canvas, const Lines& chart) {
  Extent x;
  Extent y;
  FrameOptions options{.title = chart.title};
  for (const Series& series : chart.series) {
    x.include(series.x, chart.x);
    for (const auto* values : {&series.y, &series.low, &series.high}) y.include(*values, chart.y);
    options.legend.push_back(series.name);
  }
  for (const Marker& marker : chart.markers) x.include(marker.x, chart.x);

  Frame frame(canvas, Scale(chart.x, x, 0.02), Scale(chart.y, y, 0.06), options);
  if (y.low > y.high) return frame.say_no_data();
  const Box& area = frame.area();
  canvas.clip({area.left - 4, area.top - 4, area.right + 4, area.bottom + 4});
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    draw_series(canvas, frame, chart, chart.series[index], series_color(index));
  }
  draw_markers(canvas, frame, chart.markers);
  canvas.unclip();
}

}  // namespace hccl_diag::chart
