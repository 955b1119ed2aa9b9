#include "io/charts/chart.hpp"

#include "io/charts/frame.hpp"

namespace hccl_diag::chart {
namespace {

std::string render(const Chart& chart, Canvas::Format format, Size size, double zoom) {
  Canvas canvas(format, size, zoom);
  return std::visit(
      [&](const auto& content) {
        draw(canvas, content);
        return canvas.finish(content.title);
      },
      chart);
}

}  // namespace

std::string to_png(const Chart& chart, Size size, double zoom) {
  return render(chart, Canvas::Format::png, size, zoom);
}

std::string to_svg(const Chart& chart, Size size) { return render(chart, Canvas::Format::svg, size, 1); }

}  // namespace hccl_diag::chart
