#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "io/charts/png.hpp"
#include "io/charts/surface.hpp"
#include "io/output/html_page.hpp"

namespace hccl_diag::chart {
namespace {

/// A hundredth of a pixel is exact enough, and keeps pages small.
double hundredths(double value) { return std::round(value * 100) / 100; }

std::string path_data(const Path& path) {
  std::string data;
  for (const std::vector<Point>& polyline : path.polylines) {
    char command = 'M';
    for (const Point point : polyline) {
      data += fmt::format("{}{} {}", std::exchange(command, 'L'), hundredths(point.x), hundredths(point.y));
    }
  }
  for (const Box& box : path.rectangles) {
    data += fmt::format("M{0} {1}H{2}V{3}H{0}Z", hundredths(box.left), hundredths(box.top), hundredths(box.right),
                        hundredths(box.bottom));
  }
  for (const Circle& circle : path.circles) {
    data +=
        fmt::format("M{0} {1}a{2} {2} 0 0 1 {3} 0a{2} {2} 0 0 1 -{3} 0Z", hundredths(circle.centre.x - circle.radius),
                    hundredths(circle.centre.y), circle.radius, 2 * circle.radius);
  }
  return data;
}

std::string box_attributes(const Box& box) {
  return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", hundredths(box.left), hundredths(box.top),
                     hundredths(std::max(box.width(), 0.0)), hundredths(std::max(box.height(), 0.0)));
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) bits |= static_cast<std::uint8_t>(group[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

class SvgSurface final : public Surface {
 public:
  explicit SvgSurface(Size size) : size_(size) {}

  void fill(const Path& path, Color color) override {
    shapes_ += fmt::format(R"(<path fill="#{:06x}"{} d="{}"/>)", color, clip_, path_data(path));
  }

  void stroke(const Path& path, const Pen& pen) override {
    const std::string dashes = pen.dash > 0 ? fmt::format(R"( stroke-dasharray="{}")", pen.dash) : "";
    shapes_ += fmt::format(R"(<path fill="none" stroke="#{:06x}" stroke-width="{}"{}{} d="{}"/>)", pen.color, pen.width,
                           dashes, clip_, path_data(path));
  }

  void image(const Box& box, std::span<const Color> pixels, std::size_t columns) override {
    std::vector<std::uint8_t> rgb;
    for (const Color color : pixels) {
      for (const int shift : {16, 8, 0}) rgb.push_back(static_cast<std::uint8_t>(color >> shift));
    }
    const Size size{static_cast<int>(columns), static_cast<int>(pixels.size() / columns)};
    shapes_ += fmt::format(R"(<image {} preserveAspectRatio="none" href="data:image/png;base64,{}"/>)",
                           box_attributes(box), base64(encode_png(rgb, size)));
  }

  void text(Point at, std::string_view text, const TextStyle& style) override {
    constexpr std::array anchors{"start", "middle", "end"};
    text_ += fmt::format(
        R"x(<text transform="translate({:.1f} {:.1f}){}" y="{:.1f}" text-anchor="{}" font-size="{}" fill="#{:06x}"{}>{}</text>)x",
        at.x, at.y, style.upwards ? " rotate(-90)" : "", baseline_offset(style),
        anchors.at(static_cast<std::size_t>(style.anchor)), style.size, style.color,
        style.bold ? R"( font-weight="600")" : "", escape_html(text));
  }

  void mark_plot(const Box& area, double x_of_1, double x_of_10) override {
    plot_ = fmt::format("{} {} {} {} {} {}", area.left, area.top, area.right, area.bottom, x_of_1, x_of_10);
  }

  void clip(const Box& box) override {
    // The pictures of a page share their ids, so equal ids must stand for equal boxes.
    const std::string attributes = box_attributes(box);
    const std::string id = fmt::format("clip-{:x}", std::hash<std::string>()(attributes));
    shapes_ += fmt::format(R"(<clipPath id="{}"><rect {}/></clipPath>)", id, attributes);
    clip_ = fmt::format(R"x( clip-path="url(#{})")x", id);
  }

  void unclip() override { clip_.clear(); }

  std::string finish(std::string_view description) override {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{0}" width="{1}" height="{2}" )"
        R"(viewBox="0 0 {1} {2}" data-plot="{3}" stroke-linejoin="round" style="image-rendering:pixelated">)"
        R"(<rect width="{1}" height="{2}" fill="#fff"/>{4}{5}</svg>)",
        escape_html(description), size_.width, size_.height, plot_, shapes_, text_);
  }

 private:
  Size size_;
  std::string shapes_;
  std::string text_;  ///< It lies above all shapes.
  std::string plot_;
  std::string clip_;  ///< The attribute that clips a shape, if any.
};

}  // namespace

std::unique_ptr<Surface> make_svg_surface(Size size) { return std::make_unique<SvgSurface>(size); }

}  // namespace hccl_diag::chart
