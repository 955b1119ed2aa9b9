#include <algorithm>
#include <array>
#include <cmath>

#include "io/charts/frame.hpp"

namespace hccl_diag::chart {
namespace {

constexpr Color unknown_gray = 0xd9dde3;

Color palette_color(Palette palette, double fraction) {
  using Stops = std::array<Color, 6>;
  constexpr Stops dark_to_bright{0x3b0f5c, 0x3f468a, 0x2a7a8e, 0x25a884, 0x7ccf52, 0xfbe626};
  constexpr Stops pale_to_red{0xfffaf0, 0xfde3a7, 0xfab160, 0xee7338, 0xc9302b, 0x7a0c22};
  const Stops& stops = palette == Palette::dark_to_bright ? dark_to_bright : pale_to_red;
  const double position = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  Color color = 0;
  for (const int shift : {16, 8, 0}) {
    const double channel =
        std::lerp(stops[below] >> shift & 255, stops[below + 1] >> shift & 255, position - static_cast<double>(below));
    color |= static_cast<Color>(std::lround(channel)) << shift;
  }
  return color;
}

Axis axis_over_cells(Axis axis, std::size_t cells) {
  if (axis.min && axis.max) return axis;
  while (axis.categories.size() < cells) axis.categories.push_back(std::to_string(axis.categories.size()));
  axis.categories.resize(cells);
  return axis;
}

struct CellGrid {
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::vector<double> values;
};

/// Cells that share a pixel are represented by their largest.
CellGrid pooled_cells(const HeatMap& chart, double max_columns, double max_rows) {
  const std::size_t rows = chart.values.size() / chart.columns;
  CellGrid grid{std::min(chart.columns, static_cast<std::size_t>(max_columns)),
                std::min(rows, static_cast<std::size_t>(max_rows))};
  grid.values.assign(grid.columns * grid.rows, std::nan(""));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < chart.columns; ++column) {
      double& pooled = grid.values[row * grid.rows / rows * grid.columns + column * grid.columns / chart.columns];
      pooled = std::fmax(pooled, chart.values[row * chart.columns + column]);
    }
  }
  return grid;
}

void draw_color_bar(Canvas& canvas, const Box& area, const Scale& scale, Palette palette) {
  const Box bar{area.right + 14, area.top, area.right + 28, area.bottom};
  std::vector<Color> gradient;
  for (int step = 127; step >= 0; --step) gradient.push_back(palette_color(palette, step / 127.0));
  canvas.image(bar, gradient, 1);
  for (const Tick& tick : scale.ticks(bar.height() / 40)) {
    const double level = bar.bottom - scale.fraction(tick.value) * bar.height();
    canvas.line({bar.right, level}, {bar.right + 4, level});
    canvas.stroke(muted_ink);
    canvas.text({bar.right + 7, level}, tick.label, {.anchor = Anchor::start});
  }
  canvas.text({canvas.size().width - 14.0, (bar.top + bar.bottom) / 2}, scale.axis().label,
              {.color = ink, .upwards = true});
}

/// Writes each value into its cell, if all have room.
void label_cells(Canvas& canvas, const Box& area, const CellGrid& grid, const std::vector<Color>& colors, Unit unit) {
  const double width = area.width() / static_cast<double>(grid.columns);
  const double height = area.height() / static_cast<double>(grid.rows);
  if (width < 68 || height < 18) return;
  for (std::size_t row = 0; row < grid.rows; ++row) {
    for (std::size_t column = 0; column < grid.columns; ++column) {
      const std::size_t cell = row * grid.columns + column;
      if (!std::isfinite(grid.values[cell])) continue;
      const bool dark = (colors[cell] >> 8 & 255) < 150;
      canvas.text({area.left + (static_cast<double>(column) + 0.5) * width,
                   area.top + (static_cast<double>(row) + 0.5) * height},
                  value_text(grid.values[cell], unit), {.color = dark ? white : ink, .size = 11});
    }
  }
}

}  // namespace

void draw(Canvas& canvas, const HeatMap& chart) {
  const std::size_t rows = chart.columns == 0 ? 0 : chart.values.size() / chart.columns;
  const Axis x = axis_over_cells(chart.x, chart.columns);
  const Axis y = axis_over_cells(chart.y, rows);
  Extent extent;
  extent.include(chart.values, chart.color);
  const Scale color(chart.color, extent, 0);

  Frame frame(canvas, Scale(x, {}, 0), Scale(y, {}, 0), {.title = chart.title, .downwards = true, .right_margin = 128});
  if (rows == 0) return frame.say_no_data();
  const Box& area = frame.area();
  // Two pixels to a cell, so that a single one can be seen.
  const CellGrid grid =
      pooled_cells(chart, std::ceil(area.width() * canvas.zoom() / 2), std::ceil(area.height() * canvas.zoom() / 2));
  std::vector<Color> colors;
  colors.reserve(grid.values.size());
  for (const double value : grid.values) {
    const double fraction = can_show(chart.color, value) ? color.fraction(value) : value > 0 ? 1 : 0;
    colors.push_back(std::isnan(value) ? unknown_gray : palette_color(chart.palette, fraction));
  }
  canvas.image(area, colors, grid.columns);
  label_cells(canvas, area, grid, colors, chart.color.unit);
  draw_color_bar(canvas, area, color, chart.palette);
}

}  // namespace hccl_diag::chart
