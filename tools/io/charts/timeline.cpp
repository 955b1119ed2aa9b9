#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "io/charts/frame.hpp"

namespace hccl_diag::chart {
namespace {

/// Narrower spans have no outline or label, and merge with their neighbours of the same kind.
constexpr double distinct_span_width = 4;

class TimelinePainter {
 public:
  TimelinePainter(Canvas& canvas, const Frame& frame)
      : canvas_(canvas), frame_(frame), half_height_(std::min((frame.y(1) - frame.y(0)) * 0.32, 15.0)) {}

  void draw_spans(const std::vector<Span>& spans) {
    std::map<std::size_t, std::vector<Box>> boxes_by_kind;
    std::vector<const Span*> distinct;
    for (const Span& span : spans) {
      const Box box = box_of(span);
      if (!(box.width() > 0)) continue;
      boxes_by_kind[span.kind].push_back(box);
      if (box.width() >= distinct_span_width) distinct.push_back(&span);
    }
    for (auto& [kind, boxes] : boxes_by_kind) fill_merged(boxes, series_color(kind));
    for (const bool outlined : {false, true}) {
      for (const Span* span : distinct) {
        if (span->outlined == outlined) canvas_.rectangle(box_of(*span));
      }
      canvas_.stroke(outlined ? ink : white, outlined ? 1.6 : 0.7);
    }
    for (const Span* span : distinct) draw_label(*span);
  }

  void draw_arrows(const std::vector<Arrow>& arrows) {
    std::set<std::tuple<std::size_t, std::size_t, double>> taken;
    const double spacing = arrows.size() > 300 ? 24 : 1;
    std::vector<std::array<Point, 3>> heads;
    for (const Arrow& arrow : arrows) {
      const double edge = arrow.to_lane == arrow.from_lane  ? 0
                          : arrow.to_lane > arrow.from_lane ? half_height_
                                                            : -half_height_;
      const Point from{frame_.x(arrow.from), middle_of(arrow.from_lane) + edge};
      const Point to{frame_.x(arrow.to), middle_of(arrow.to_lane) - edge};
      if (!(to.x >= frame_.area().left && from.x <= frame_.area().right)) continue;
      if (!taken.emplace(arrow.from_lane, arrow.to_lane, std::floor(from.x / spacing)).second) continue;
      canvas_.line(from, to);
      const double angle = std::atan2(to.y - from.y, to.x - from.x);
      const auto barb = [&](double turn) {
        return Point{to.x - 7 * std::cos(angle + turn), to.y - 7 * std::sin(angle + turn)};
      };
      heads.push_back({to, barb(0.42), barb(-0.42)});
    }
    canvas_.stroke(ink, 0.9);
    for (const auto& head : heads) canvas_.polyline(head);
    canvas_.fill(ink);
  }

 private:
  double middle_of(std::size_t lane) const { return frame_.y(static_cast<double>(lane)); }

  /// The visible part, at least a pixel wide.
  Box box_of(const Span& span) const {
    const double left = frame_.x(span.begin);
    const double right = std::max(frame_.x(span.end), left + 1);
    return {std::max(left, frame_.area().left), middle_of(span.lane) - half_height_,
            std::min(right, frame_.area().right + 1), middle_of(span.lane) + half_height_};
  }

  void fill_merged(std::vector<Box>& boxes, Color color) {
    std::sort(boxes.begin(), boxes.end(),
              [](const Box& a, const Box& b) { return std::tie(a.top, a.left) < std::tie(b.top, b.left); });
    for (auto next = boxes.begin(); next != boxes.end();) {
      Box merged = *next++;
      for (; next != boxes.end() && next->top == merged.top && next->left <= merged.right; ++next) {
        merged.right = std::max(merged.right, next->right);
      }
      canvas_.rectangle(merged);
    }
    canvas_.fill(color);
  }

  void draw_label(const Span& span) {
    const Box box = box_of(span);
    const TextStyle style{.color = white, .size = 11};
    if (box.width() < 24 || box.height() < 12) return;
    canvas_.text({(box.left + box.right) / 2, middle_of(span.lane)}, canvas_.fitted(span.label, box.width() - 6, style),
                 style);
  }

  Canvas& canvas_;
  const Frame& frame_;
  double half_height_;
};

}  // namespace

void draw(Canvas& canvas, const Timeline& chart) {
  Extent x;
  for (const Span& span : chart.spans) {
    x.include(span.begin, chart.x);
    x.include(span.end, chart.x);
  }
  const Axis lanes{.categories = chart.lanes};
  Frame frame(canvas, Scale(chart.x, x, 0.01), Scale(lanes, {}, 0),
              {.title = chart.title, .legend = chart.kinds, .downwards = true});
  if (chart.spans.empty()) return frame.say_no_data();

  const Box& area = frame.area();
  canvas.clip({area.left - 4, area.top, area.right + 4, area.bottom});
  TimelinePainter painter(canvas, frame);
  painter.draw_spans(chart.spans);
  painter.draw_arrows(chart.arrows);
  canvas.unclip();
}

}  // namespace hccl_diag::chart
