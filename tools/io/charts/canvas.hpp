#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/charts/surface.hpp"

namespace hccl_diag::chart {

/// What a chart draws on. Shapes gather in a path until `fill` or `stroke`.
class Canvas {
 public:
  enum class Format { png, svg };

  Canvas(Format format, Size size, double zoom);

  Size size() const { return size_; }
  double zoom() const { return zoom_; }

  void polyline(std::span<const Point> points);
  void line(Point from, Point to);
  void rectangle(const Box& box);
  void circle(Point centre, double radius);
  void fill(Color color);
  void stroke(Color color, double width = 1, bool dashed = false);

  /// Stretches pixels over `box`, without smoothing.
  void image(const Box& box, std::span<const Color> pixels, std::size_t columns);

  /// One line, centred vertically on `at`. Clipping does not apply to it.
  void text(Point at, std::string_view text, const TextStyle& style = {});
  double text_width(std::string_view text, const TextStyle& style = {}) const;
  /// `text`, cut with an ellipsis to at most about `width`.
  std::string fitted(std::string_view text, double width, const TextStyle& style = {}) const;

  /// Tells a page's scripts where the data lies, in the SVG's attribute `data-plot`: the area's left, top, right and
  /// bottom, and the positions of the values 1 and 10 on the x axis.
  void mark_plot(const Box& area, double x_of_1, double x_of_10);

  void clip(const Box& box);
  void unclip();

  /// The encoded picture. `description` is for screen readers.
  std::string finish(std::string_view description);

 private:
  Size size_;
  double zoom_;
  Path path_;
  std::unique_ptr<Surface> surface_;
};

}  // namespace hccl_diag::chart
