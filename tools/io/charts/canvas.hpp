#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/charts/chart.hpp"

using cairo_t = struct _cairo;

namespace hccl_diag::chart {

using Color = std::uint32_t;  ///< 0xRRGGBB

inline constexpr Color white = 0xffffff;
inline constexpr Color ink = 0x1c2430;
inline constexpr Color muted_ink = 0x5b6675;
inline constexpr Color grid_gray = 0xe4e8ee;

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
};

enum class Anchor { start, middle, end };

struct TextStyle {
  Anchor anchor = Anchor::middle;
  Color color = muted_ink;
  double size = 12;
  bool bold = false;
  bool upwards = false;
};

/// A Cairo surface. Shapes gather in a path until `fill` or `stroke`.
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
  double text_width(std::string_view text, const TextStyle& style = {});
  /// `text`, cut with an ellipsis to at most about `width`.
  std::string fitted(std::string_view text, double width, const TextStyle& style = {});

  /// Tells a page's scripts where the data lies, in the SVG's attribute `data-plot`: the area's left, top, right and
  /// bottom, and the positions of the values 1 and 10 on the x axis.
  void mark_plot(const Box& area, double x_of_1, double x_of_10);

  void clip(const Box& box);
  void unclip();

  /// The encoded picture. `description` is for screen readers.
  std::string finish(std::string_view description);

 private:
  void use_font(const TextStyle& style);
  std::string inline_svg(std::string_view description) const;

  Format format_;
  Size size_;
  double zoom_;
  std::string encoded_;  ///< Cairo appends to it until `context_` is gone.
  std::string svg_text_;
  std::string plot_;
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> context_;
};

}  // namespace hccl_diag::chart
