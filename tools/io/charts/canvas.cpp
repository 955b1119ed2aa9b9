#include "io/charts/canvas.hpp"

#include <cairo-svg.h>
#include <cairo.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "io/error.hpp"
#include "io/output/html_page.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag::chart {
namespace {

cairo_status_t append_to_string(void* string, const unsigned char* data, unsigned size) {
  static_cast<std::string*>(string)->append(reinterpret_cast<const char*>(data), size);
  return CAIRO_STATUS_SUCCESS;
}

cairo_t* create_context(Canvas::Format format, Size size, double zoom, std::string& svg) {
  const auto zoomed = [&](int length) { return static_cast<int>(std::lround(length * zoom)); };
  cairo_surface_t* surface =
      format == Canvas::Format::svg
          ? cairo_svg_surface_create_for_stream(append_to_string, &svg, size.width, size.height)
          : cairo_image_surface_create(CAIRO_FORMAT_RGB24, zoomed(size.width), zoomed(size.height));
  cairo_t* context = cairo_create(surface);
  cairo_surface_destroy(surface);
  return context;
}

void use_color(cairo_t* context, Color color) {
  cairo_set_source_rgb(context, (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0, (color & 255) / 255.0);
}

/// Cairo's coordinates are fixed-point numbers, which wrap around.
double drawable(double coordinate) { return std::isnan(coordinate) ? 0 : std::clamp(coordinate, -1e5, 1e5); }

/// Cairo stops drawing for good after text that is not UTF-8, or that has one of Unicode's non-characters.
std::string drawable_text(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view character = rest.substr(0, utf8_character_size(rest));
    const bool non_character =
        character.ends_with("\xBF\xBE") || character.ends_with("\xBF\xBF") || character.starts_with("\xEF\xB7");
    const bool control = static_cast<unsigned char>(character[0]) < ' ';
    result += control ? " " : non_character && character >= "\xEF" ? replacement_character : character;
    rest.remove_prefix(character.size());
  }
  return result;
}

std::string with_text_after_each(std::string_view text, std::string_view mark, std::string_view addition) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(mark)) != std::string_view::npos; text.remove_prefix(at + mark.size())) {
    result.append(text.substr(0, at + mark.size())).append(addition);
  }
  return result.append(text);
}

}  // namespace

Canvas::Canvas(Format format, Size size, double zoom)
    : format_(format), size_(size), zoom_(zoom), context_(create_context(format, size, zoom, encoded_), cairo_destroy) {
  cairo_scale(context_.get(), zoom, zoom);
  cairo_set_line_join(context_.get(), CAIRO_LINE_JOIN_ROUND);
  use_color(context_.get(), white);
  cairo_paint(context_.get());
}

void Canvas::polyline(std::span<const Point> points) {
  cairo_new_sub_path(context_.get());
  for (const Point& point : points) cairo_line_to(context_.get(), drawable(point.x), drawable(point.y));
}

void Canvas::line(Point from, Point to) { polyline(std::array{from, to}); }

void Canvas::rectangle(const Box& box) {
  const Box near{drawable(box.left), drawable(box.top), drawable(box.right), drawable(box.bottom)};
  cairo_rectangle(context_.get(), near.left, near.top, near.width(), near.height());
}

void Canvas::circle(Point centre, double radius) {
  cairo_new_sub_path(context_.get());
  cairo_arc(context_.get(), drawable(centre.x), drawable(centre.y), radius, 0, 2 * std::numbers::pi);
}

void Canvas::fill(Color color) {
  use_color(context_.get(), color);
  cairo_fill(context_.get());
}

void Canvas::stroke(Color color, double width, bool dashed) {
  constexpr double dash = 4;
  use_color(context_.get(), color);
  cairo_set_line_width(context_.get(), width);
  cairo_set_dash(context_.get(), &dash, dashed ? 1 : 0, 0);
  cairo_stroke(context_.get());
}

void Canvas::image(const Box& box, std::span<const Color> pixels, std::size_t columns) {
  const auto width = static_cast<int>(columns);
  const auto height = static_cast<int>(pixels.size() / columns);
  cairo_surface_t* image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
  if (auto* data = reinterpret_cast<Color*>(cairo_image_surface_get_data(image))) {
    std::transform(pixels.begin(), pixels.end(), data, [](Color color) { return color | 0xff000000; });
    cairo_surface_mark_dirty(image);
  }
  cairo_t* context = context_.get();
  cairo_save(context);
  cairo_translate(context, box.left, box.top);
  cairo_scale(context, box.width() / width, box.height() / height);
  cairo_set_source_surface(context, image, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(context), CAIRO_FILTER_NEAREST);
  cairo_paint(context);
  cairo_restore(context);
  cairo_surface_destroy(image);
}

void Canvas::use_font(const TextStyle& style) {
  cairo_select_font_face(context_.get(), "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                         style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(context_.get(), style.size);
}

// Cairo would turn text in an SVG into outlines, which can be neither searched nor set in a font that has Chinese.
void Canvas::text(Point at, std::string_view text, const TextStyle& style) {
  if (text.empty()) return;
  const double baseline = 0.36 * style.size;
  const auto anchor = static_cast<std::size_t>(style.anchor);
  if (format_ == Format::svg) {
    constexpr std::array anchors{"start", "middle", "end"};
    svg_text_ += fmt::format(
        R"x(<text transform="translate({:.1f} {:.1f}){}" y="{:.1f}" text-anchor="{}" font-size="{}" fill="#{:06x}"{}>{}</text>)x",
        at.x, at.y, style.upwards ? " rotate(-90)" : "", baseline, anchors.at(anchor), style.size, style.color,
        style.bold ? R"( font-weight="600")" : "", escape_html(text));
    return;
  }
  cairo_t* context = context_.get();
  cairo_save(context);
  cairo_reset_clip(context);
  const double shift = text_width(text, style) * static_cast<double>(anchor) / 2;
  cairo_translate(context, drawable(at.x), drawable(at.y));
  if (style.upwards) cairo_rotate(context, -std::numbers::pi / 2);
  cairo_move_to(context, -shift, baseline);
  use_color(context, style.color);
  cairo_show_text(context, drawable_text(text).c_str());
  cairo_new_path(context);
  cairo_restore(context);
}

double Canvas::text_width(std::string_view text, const TextStyle& style) {
  use_font(style);
  cairo_text_extents_t extents{};
  cairo_text_extents(context_.get(), drawable_text(text).c_str(), &extents);
  return std::max(extents.x_advance, 0.5 * style.size * static_cast<double>(display_width(text)));
}

std::string Canvas::fitted(std::string_view text, double width, const TextStyle& style) {
  const double needed = text_width(text, style);
  if (needed <= width) return std::string(text);
  const auto columns =
      static_cast<std::size_t>(std::max(width, 0.0) / needed * static_cast<double>(display_width(text)));
  return columns < 4 ? "" : shortened(text, columns - 1);
}

void Canvas::mark_plot(const Box& area, double x_of_1, double x_of_10) {
  plot_ = fmt::format("{} {} {} {} {} {}", area.left, area.top, area.right, area.bottom, x_of_1, x_of_10);
}

void Canvas::clip(const Box& box) {
  rectangle(box);
  cairo_clip(context_.get());
}

void Canvas::unclip() { cairo_reset_clip(context_.get()); }

std::string Canvas::finish(std::string_view description) {
  cairo_surface_t* surface = cairo_get_target(context_.get());
  cairo_status_t status = cairo_status(context_.get());
  if (status == CAIRO_STATUS_SUCCESS && format_ == Format::png) {
    status = cairo_surface_write_to_png_stream(surface, append_to_string, &encoded_);
  }
  cairo_surface_finish(surface);
  if (status != CAIRO_STATUS_SUCCESS) fail("cannot draw \"{}\": {}", description, cairo_status_to_string(status));
  return format_ == Format::png ? encoded_ : inline_svg(description);
}

/// Replaces the outer element, and makes the ids unique among the pictures of a page.
std::string Canvas::inline_svg(std::string_view description) const {
  const std::size_t begin = encoded_.find('>', encoded_.find("<svg")) + 1;
  std::string shapes = encoded_.substr(begin, encoded_.rfind("</svg>") - begin);
  const std::string prefix = fmt::format("c{:x}-", std::hash<std::string>()(shapes));
  for (const char* mark : {" id=\"", "href=\"#", "url(#"}) shapes = with_text_after_each(shapes, mark, prefix);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" role="img" aria-label="{0}" )"
      R"(width="{1}" height="{2}" viewBox="0 0 {1} {2}" data-plot="{5}" style="image-rendering:pixelated">{3}{4}</svg>)",
      escape_html(description), size_.width, size_.height, shapes, svg_text_, plot_);
}

}  // namespace hccl_diag::chart
