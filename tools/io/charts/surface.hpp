#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/charts/chart.hpp"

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

struct Circle {
  Point centre;
  double radius = 0;
};

/// Shapes that are painted as one, so that no seam shows where they touch. Every coordinate is finite.
struct Path {
  std::vector<std::vector<Point>> polylines;
  std::vector<Box> rectangles;
  std::vector<Circle> circles;

  bool empty() const { return polylines.empty() && rectangles.empty() && circles.empty(); }
};

struct Pen {
  Color color = ink;
  double width = 1;
  double dash = 0;  ///< The length of each dash and each gap, or 0 for a solid line.
};

/// Turns shapes into a picture of one format. It starts white. `Canvas` describes the operations.
class Surface {
 public:
  virtual ~Surface() = default;

  virtual void fill(const Path& path, Color color) = 0;
  virtual void stroke(const Path& path, const Pen& pen) = 0;
  virtual void image(const Box& box, std::span<const Color> pixels, std::size_t columns) = 0;
  virtual void text(Point at, std::string_view text, const TextStyle& style) = 0;
  virtual void mark_plot(const Box& /*area*/, double /*x_of_1*/, double /*x_of_10*/) {}
  virtual void clip(const Box& box) = 0;
  virtual void unclip() = 0;
  virtual std::string finish(std::string_view description) = 0;
};

/// How far the baseline of a line of text lies below its middle.
inline double baseline_offset(const TextStyle& style) { return 0.36 * style.size; }

/// An element for an HTML page. Its text stays text, which can be searched and set in a font that has Chinese.
std::unique_ptr<Surface> make_svg_surface(Size size);
std::unique_ptr<Surface> make_png_surface(Size size, double zoom);

}  // namespace hccl_diag::chart
