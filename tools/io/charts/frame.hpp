#pragma once

#include <string>
#include <vector>

#include "io/charts/canvas.hpp"
#include "io/charts/scale.hpp"

namespace hccl_diag::chart {

/// The colour of a series or a kind; they repeat after ten.
Color series_color(std::size_t index);

struct FrameOptions {
  std::string_view title;
  std::vector<std::string> legend;  ///< By series; empty names are left out.
  bool downwards = false;           ///< The y axis starts at the top.
  double right_margin = 28;
};

/// Lays out and draws what all charts have: title, legend and axes. The data goes inside `area`.
class Frame {
 public:
  Frame(Canvas& canvas, const Scale& x, const Scale& y, const FrameOptions& options);

  const Box& area() const { return area_; }
  double x(double value) const { return area_.left + x_.fraction(value) * area_.width(); }
  double y(double value) const;

  void say_no_data();

 private:
  double draw_legend(const std::vector<std::string>& names, double top);
  void draw_y_axis();
  void draw_x_axis();
  double widest_label(const std::vector<Tick>& ticks);

  Canvas& canvas_;
  Scale x_;
  Scale y_;
  bool downwards_;
  Box area_;
};

// Each is defined in the file of its chart's name.
void draw(Canvas& canvas, const Lines& chart);
void draw(Canvas& canvas, const Bars& chart);
void draw(Canvas& canvas, const HeatMap& chart);
void draw(Canvas& canvas, const Timeline& chart);

}  // namespace hccl_diag::chart
