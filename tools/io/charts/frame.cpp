#include "io/charts/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/output/utf8.hpp"

namespace hccl_diag::chart {
namespace {

constexpr double edge_margin = 14;
constexpr Color axis_gray = 0x9aa4b2;

/// The middle of a pixel, where a line of width 1 is sharp.
double sharp(double coordinate) { return std::floor(coordinate) + 0.5; }

}  // namespace

Color series_color(std::size_t index) {
  constexpr std::array<Color, 10> colors{0x3572c6, 0xe8833a, 0x3a9d6c, 0xd1494e, 0x8567c4,
                                         0x2aa3b5, 0xb8941f, 0xcc6aa8, 0x8c6a55, 0x7b8794};
  return colors[index % colors.size()];
}

Frame::Frame(Canvas& canvas, const Scale& x, const Scale& y, const FrameOptions& options)
    : canvas_(canvas), x_(x), y_(y), downwards_(options.downwards) {
  const Size size = canvas.size();
  const TextStyle title_style{.anchor = Anchor::start, .color = ink, .size = 15, .bold = true};
  canvas.text({edge_margin, 20}, canvas.fitted(options.title, size.width - 2 * edge_margin, title_style), title_style);

  area_.top = draw_legend(options.legend, options.title.empty() ? 4 : 34) + 12;
  area_.bottom = std::max(size.height - (x.axis().label.empty() ? 30.0 : 50.0), area_.top + 10);
  area_.right = size.width - options.right_margin;
  draw_y_axis();
  draw_x_axis();
  canvas.mark_plot(area_, this->x(1), this->x(10));
}

double Frame::y(double value) const {
  const double offset = y_.fraction(value) * area_.height();
  return downwards_ ? area_.top + offset : area_.bottom - offset;
}

void Frame::say_no_data() { canvas_.text({(area_.left + area_.right) / 2, (area_.top + area_.bottom) / 2}, "No data"); }

/// Returns where the legend ends. It takes at most three rows.
double Frame::draw_legend(const std::vector<std::string>& names, double top) {
  constexpr double row_height = 19;
  Point at{edge_margin, top + row_height / 2};
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index].empty()) continue;
    const std::string name = shortened(names[index], 40);
    const double width = canvas_.text_width(name) + 34;
    if (at.x > edge_margin && at.x + width > canvas_.size().width - 80) {
      if (at.y > top + 2 * row_height) {
        canvas_.text(at, fmt::format("+{} more", names.size() - index), {.anchor = Anchor::start});
        break;
      }
      at = {edge_margin, at.y + row_height};
    }
    canvas_.rectangle({at.x, at.y - 5.5, at.x + 11, at.y + 5.5});
    canvas_.fill(series_color(index));
    canvas_.text({at.x + 16, at.y}, name, {.anchor = Anchor::start, .color = ink});
    at.x += width;
  }
  return at.x == edge_margin ? top : at.y + row_height / 2;
}

double Frame::widest_label(const std::vector<Tick>& ticks) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, canvas_.text_width(tick.label));
  return widest;
}

void Frame::draw_y_axis() {
  const Axis& axis = y_.axis();
  const std::vector<Tick> ticks = y_.ticks(area_.height() / (axis.categories.empty() ? 38 : 15));
  const double left = std::ceil(edge_margin + (axis.label.empty() ? 0 : 22) + widest_label(ticks) + 8);
  area_.left = std::min(left, area_.right - 10);
  for (const Tick& tick : ticks) {
    const double level = sharp(y(tick.value));
    canvas_.text({area_.left - 8, level}, tick.label, {.anchor = Anchor::end});
    canvas_.line({area_.left - 4, level}, {area_.right, level});
    canvas_.stroke(grid_gray);  // The next label would discard the path.
  }
  canvas_.text({edge_margin + 5, (area_.top + area_.bottom) / 2},
               canvas_.fitted(axis.label, canvas_.size().height - 40), {.color = ink, .upwards = true});
}

void Frame::draw_x_axis() {
  const double label_width = widest_label(x_.ticks(area_.width() / 30));
  const bool named = !x_.axis().categories.empty();
  const double spacing = named ? std::min(label_width + 12, 64.0) : std::max(label_width + 24, 70.0);
  const std::vector<Tick> ticks = x_.ticks(area_.width() / spacing);
  const double room = named && ticks.size() > 1 ? x(ticks[1].value) - x(ticks[0].value) - 6 : area_.width();
  const double level = sharp(area_.bottom);
  for (const Tick& tick : ticks) canvas_.text({x(tick.value), level + 15}, canvas_.fitted(tick.label, room));
  for (const Tick& tick : ticks) canvas_.line({sharp(x(tick.value)), level}, {sharp(x(tick.value)), level + 4});
  canvas_.line({area_.left, level}, {area_.right, level});
  canvas_.stroke(axis_gray);
  canvas_.text({(area_.left + area_.right) / 2, level + 36}, canvas_.fitted(x_.axis().label, area_.width()),
               {.color = ink});
}

}  // namespace hccl_diag::chart
