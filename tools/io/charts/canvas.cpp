#include "io/charts/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/charts/font/font.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag::chart {
namespace {

/// Any data may be plotted, but a surface takes only finite coordinates that fit its fixed-point numbers.
double drawable(double coordinate) { return std::isnan(coordinate) ? 0 : std::clamp(coordinate, -1e5, 1e5); }
Point drawable(Point point) { return {drawable(point.x), drawable(point.y)}; }
Box drawable(const Box& box) {
  return {drawable(box.left), drawable(box.top), drawable(box.right), drawable(box.bottom)};
}

}  // namespace

Canvas::Canvas(Format format, Size size, double zoom)
    : size_(size),
      zoom_(zoom),
      surface_(format == Format::svg ? make_svg_surface(size) : make_png_surface(size, zoom)) {}

void Canvas::polyline(std::span<const Point> points) {
  std::vector<Point>& polyline = path_.polylines.emplace_back();
  for (const Point point : points) polyline.push_back(drawable(point));
}

void Canvas::line(Point from, Point to) { polyline(std::array{from, to}); }

void Canvas::rectangle(const Box& box) { path_.rectangles.push_back(drawable(box)); }

void Canvas::circle(Point centre, double radius) { path_.circles.push_back({drawable(centre), radius}); }

void Canvas::fill(Color color) {
  if (!path_.empty()) surface_->fill(path_, color);
  path_ = {};
}

void Canvas::stroke(Color color, double width, bool dashed) {
  if (!path_.empty()) surface_->stroke(path_, {.color = color, .width = width, .dash = dashed ? 4.0 : 0.0});
  path_ = {};
}

void Canvas::image(const Box& box, std::span<const Color> pixels, std::size_t columns) {
  if (!pixels.empty() && box.width() > 0 && box.height() > 0) surface_->image(drawable(box), pixels, columns);
}

void Canvas::text(Point at, std::string_view text, const TextStyle& style) {
  if (!text.empty()) surface_->text(drawable(at), text, style);
}

double Canvas::text_width(std::string_view text, const TextStyle& style) const {
  // A browser sets Chinese in a font of its own, whose characters are wider than our font's placeholder.
  const double by_columns = 0.5 * static_cast<double>(display_width(text));
  return style.size * std::max(text_advance(text, style.bold), by_columns);
}

std::string Canvas::fitted(std::string_view text, double width, const TextStyle& style) const {
  const double needed = text_width(text, style);
  if (needed <= width) return std::string(text);
  const auto columns =
      static_cast<std::size_t>(std::max(width, 0.0) / needed * static_cast<double>(display_width(text)));
  return columns < 4 ? "" : shortened(text, columns - 1);
}

void Canvas::mark_plot(const Box& area, double x_of_1, double x_of_10) { surface_->mark_plot(area, x_of_1, x_of_10); }

void Canvas::clip(const Box& box) { surface_->clip(drawable(box)); }

void Canvas::unclip() { surface_->unclip(); }

std::string Canvas::finish(std::string_view description) { return surface_->finish(description); }

}  // namespace hccl_diag::chart
