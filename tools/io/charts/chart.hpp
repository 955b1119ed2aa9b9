#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Charts are plain values. NaN is a value that is not known, and leaves a gap. Data finer than a pixel is merged so
// that its peaks survive, which bounds the size of a picture whatever the size of the data.

namespace hccl_diag::chart {

/// How the numbers on an axis read.
enum class Unit { plain, whole, nanoseconds, bytes, bytes_per_second, fraction };

struct Axis {
  std::string label;
  Unit unit = Unit::plain;
  bool logarithmic = false;
  std::optional<double> min;  ///< By default the range fits the data.
  std::optional<double> max;
  std::vector<std::string> categories;  ///< If given, they name the positions 0, 1, 2 and so on.
};

enum class Stroke { line, steps, points, line_and_points };

struct Series {
  std::string name;  ///< For the legend, which omits a series without one.
  std::vector<double> x;
  std::vector<double> y;
  Stroke stroke = Stroke::line;
  std::vector<double> low;  ///< With `high`: an error bar at each point.
  std::vector<double> high;
};

/// A dashed red vertical line.
struct Marker {
  double x = 0;
  std::string label;
};

struct Lines {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<Marker> markers;
};

struct BarSeries {
  std::string name;
  std::vector<double> values;  ///< One for each category of the x axis; none below zero.
};

struct Bars {
  std::string title;
  Axis x;
  Axis y;
  std::vector<BarSeries> series;
  bool stacked = false;
};

enum class Palette { dark_to_bright, pale_to_red };

/// Row 0 is on top. Cells are labelled by an axis' categories, else span its `min` to `max`, else count from 0.
struct HeatMap {
  std::string title;
  Axis x;
  Axis y;
  Axis color;  ///< The colour bar.
  std::size_t columns = 0;
  std::vector<double> values;  ///< Row after row.
  Palette palette = Palette::dark_to_bright;
};

struct Span {
  std::size_t lane = 0;
  double begin = 0;
  double end = 0;
  std::size_t kind = 0;  ///< Picks the colour, and the name in `Timeline::kinds`.
  std::string label;     ///< Shown where it fits.
  bool outlined = false;
};

struct Arrow {
  std::size_t from_lane = 0;
  double from = 0;
  std::size_t to_lane = 0;
  double to = 0;
};

/// Arrows that start close together are thinned out.
struct Timeline {
  std::string title;
  Axis x;
  std::vector<std::string> lanes;
  std::vector<std::string> kinds;
  std::vector<Span> spans;
  std::vector<Arrow> arrows;
};

using Chart = std::variant<Lines, Bars, HeatMap, Timeline>;

/// In CSS pixels. The default fills the width of an `HtmlPage`.
struct Size {
  int width = 1040;
  int height = 380;
};

/// The bytes of a PNG file of `size` times `zoom` pixels. Its font has no Chinese characters.
std::string to_png(const Chart& chart, Size size = {}, double zoom = 1);

/// An `<svg>` element for `HtmlPage::figure`. Its labels are real text.
std::string to_svg(const Chart& chart, Size size = {});

}  // namespace hccl_diag::chart
