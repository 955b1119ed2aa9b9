#include <agg_conv_curve.h>
#include <agg_conv_dash.h>
#include <agg_conv_stroke.h>
#include <agg_conv_transform.h>
#include <agg_ellipse.h>
#include <agg_pixfmt_rgb.h>
#include <agg_rasterizer_scanline_aa.h>
#include <agg_renderer_base.h>
#include <agg_renderer_scanline.h>
#include <agg_scanline_p.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "io/charts/font/font.hpp"
#include "io/charts/png.hpp"
#include "io/charts/surface.hpp"
#include "io/error.hpp"

namespace hccl_diag::chart {
namespace {

agg::rgba8 agg_color(Color color) { return {color >> 16 & 255, color >> 8 & 255, color & 255}; }

agg::path_storage agg_path(const Path& path) {
  constexpr unsigned corners_of_circle = 32;
  agg::path_storage result;
  for (const std::vector<Point>& polyline : path.polylines) {
    if (polyline.empty()) continue;
    result.move_to(polyline[0].x, polyline[0].y);
    for (const Point point : std::span(polyline).subspan(1)) result.line_to(point.x, point.y);
  }
  for (const Box& box : path.rectangles) {
    result.move_to(box.left, box.top);
    result.line_to(box.right, box.top);
    result.line_to(box.right, box.bottom);
    result.line_to(box.left, box.bottom);
    result.close_polygon();
  }
  for (const Circle& circle : path.circles) {
    agg::ellipse outline(circle.centre.x, circle.centre.y, circle.radius, circle.radius, corners_of_circle);
    result.concat_path(outline);
  }
  return result;
}

Size zoomed_size(Size size, double zoom) {
  constexpr double longest_side = 32767;
  constexpr double most_pixels = 2e8;  // The encoder counts bytes in an int.
  const double width = std::round(size.width * zoom);
  const double height = std::round(size.height * zoom);
  if (!(std::min(width, height) >= 1 && std::max(width, height) <= longest_side && width * height <= most_pixels)) {
    fail("cannot draw a picture of {} by {} pixels", width, height);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

/// Draws with AGG, which smooths the edges.
class PngSurface final : public Surface {
 public:
  PngSurface(Size size, double zoom)
      : zoom_(zoom),
        size_(zoomed_size(size, zoom)),
        whole_{0, 0, size_.width / zoom, size_.height / zoom},
        clip_(whole_),
        rgb_(std::size_t{3} * size_.width * size_.height, 255),
        rows_(rgb_.data(), size_.width, size_.height, 3 * size_.width) {}

  void fill(const Path& path, Color color) override {
    agg::path_storage outline = agg_path(path);
    paint(outline, color, clip_);
  }

  void stroke(const Path& path, const Pen& pen) override {
    agg::path_storage line = agg_path(path);
    if (pen.dash == 0) return paint_line(line, pen);
    agg::conv_dash<agg::path_storage> dashes(line);
    dashes.add_dash(pen.dash, pen.dash);
    paint_line(dashes, pen);
  }

  void image(const Box& box, std::span<const Color> pixels, std::size_t columns) override {
    const std::size_t rows = pixels.size() / columns;
    const auto edge = [&](double from, double length, std::size_t index, std::size_t count) {
      return agg::iround(zoom_ * (from + length * static_cast<double>(index) / static_cast<double>(count)));
    };
    for (std::size_t row = 0; row < rows; ++row) {
      const int top = edge(box.top, box.height(), row, rows);
      const int bottom = edge(box.top, box.height(), row + 1, rows);
      for (std::size_t column = 0; column < columns && top < bottom; ++column) {
        const int left = edge(box.left, box.width(), column, columns);
        const int right = edge(box.left, box.width(), column + 1, columns);
        if (left < right)
          renderer_.copy_bar(left, top, right - 1, bottom - 1, agg_color(pixels[row * columns + column]));
      }
    }
  }

  void text(Point at, std::string_view text, const TextStyle& style) override {
    const double shift = style.size * text_advance(text, style.bold) * static_cast<double>(style.anchor) / 2;
    agg::trans_affine place = agg::trans_affine_scaling(style.size);
    place.translate(-shift, baseline_offset(style));
    place.rotate(style.upwards ? -std::numbers::pi / 2 : 0);
    place.translate(at.x, at.y);
    // A baseline on the edge of a pixel keeps small letters sharp.
    double& across = style.upwards ? place.tx : place.ty;
    across = std::round(across * zoom_) / zoom_;

    agg::path_storage outlines = text_outlines(text, style.bold);
    outlines.transform(place);
    agg::conv_curve<agg::path_storage> flattened(outlines);
    flattened.approximation_scale(4 * zoom_);
    paint(flattened, style.color, whole_);
  }

  void clip(const Box& box) override { clip_ = box; }
  void unclip() override { clip_ = whole_; }
  std::string finish(std::string_view /*description*/) override { return encode_png(rgb_, size_); }

 private:
  template <class Line>
  void paint_line(Line& line, const Pen& pen) {
    agg::conv_stroke<Line> outline(line);
    outline.width(pen.width);
    outline.line_join(agg::round_join);
    outline.approximation_scale(zoom_);
    paint(outline, pen.color, clip_);
  }

  template <class Outline>
  void paint(Outline& outline, Color color, const Box& clip) {
    agg::trans_affine zoom = agg::trans_affine_scaling(zoom_);
    agg::conv_transform<Outline> zoomed(outline, zoom);
    rasterizer_.clip_box(clip.left * zoom_, clip.top * zoom_, clip.right * zoom_, clip.bottom * zoom_);
    rasterizer_.add_path(zoomed);
    agg::scanline_p8 scanline;
    agg::render_scanlines_aa_solid(rasterizer_, scanline, renderer_, agg_color(color));
  }

  /// AGG leaves out what exceeds this many blocks of 4,096 edge pixels. A noisy curve exceeds its default.
  static constexpr unsigned rasterizer_blocks = 1 << 18;

  double zoom_;
  Size size_;  ///< In pixels. The boxes are in the chart's units.
  Box whole_;
  Box clip_;
  std::vector<std::uint8_t> rgb_;
  agg::rendering_buffer rows_;
  agg::pixfmt_rgb24 pixels_{rows_};
  agg::renderer_base<agg::pixfmt_rgb24> renderer_{pixels_};
  agg::rasterizer_scanline_aa<agg::rasterizer_sl_clip_dbl> rasterizer_{rasterizer_blocks};
};

}  // namespace

std::unique_ptr<Surface> make_png_surface(Size size, double zoom) { return std::make_unique<PngSurface>(size, zoom); }

}  // namespace hccl_diag::chart
