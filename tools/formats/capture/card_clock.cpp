#include "formats/capture/card_clock.hpp"

#include <algorithm>
#include <cmath>

namespace hccl_diag::collectives {
namespace {

/// Over this time a drift of 100 ppm is 5 µs, less than a poll can tell.
constexpr double stretch_ns = 50e6;
/// A quartz changes its rate with its temperature, which takes minutes.
constexpr std::int64_t stretches_per_knot = 200;
/// With fewer, a slope would tell more of when we polled than of the clocks.
constexpr std::size_t stretches_for_a_slope = 20;

double signed_distance(std::uint64_t from, std::uint64_t to) {
  return static_cast<double>(static_cast<std::int64_t>(to - from));
}

}  // namespace

void CardClock::Bounds::include(const Bounds& other, double slope) {
  const auto tighten = [&](std::optional<Point>& own, const std::optional<Point>& next, double direction) {
    if (!next) return;
    if (!own || direction * (next->offset - own->offset - slope * (next->card - own->card)) > 0) own = next;
  };
  tighten(seen, other.seen, -1);
  tighten(missed, other.missed, 1);
  tighten(launched, other.launched, 1);
}

CardClock::Point CardClock::point_of(std::uint64_t card_ns, Time host) {
  if (!first_card_ns_) {
    first_card_ns_ = card_ns;
    first_host_ = host;
  }
  const double card = signed_distance(*first_card_ns_, card_ns);
  return {card, signed_distance(first_host_, host) - card};
}

void CardClock::include(const Point& at, const Bounds& bounds) {
  stretches_[static_cast<std::int64_t>(std::floor(at.card / stretch_ns))].include(bounds);
}

void CardClock::add(const CardTime& seen) {
  const Point upper = point_of(seen.card_ns, seen.time);
  Bounds bounds{.seen = upper};
  if (seen.not_before < seen.time) bounds.missed = point_of(seen.card_ns, seen.not_before);
  include(upper, bounds);
}

void CardClock::add_launch(std::uint64_t card_ns, Time launch) {
  const Point lower = point_of(card_ns, launch);
  include(lower, {.launched = lower});
}

// The slope is that of the line which lies below all upper bounds, and is highest in the middle.
double CardClock::fit_slope(const Bounds& all) const {
  const bool breaks_launches = all.launched && all.seen && all.launched->offset > all.seen->offset;
  if (stretches_.size() < stretches_for_a_slope && !breaks_launches) return 0;
  std::vector<Point> hull;
  const auto slope_between = [](const Point& a, const Point& b) { return (b.offset - a.offset) / (b.card - a.card); };
  for (const auto& [number, bounds] : stretches_) {
    if (!bounds.seen || (!hull.empty() && bounds.seen->card <= hull.back().card)) continue;
    while (hull.size() >= 2 && slope_between(hull.end()[-2], hull.back()) >= slope_between(hull.back(), *bounds.seen)) {
      hull.pop_back();
    }
    hull.push_back(*bounds.seen);
  }
  if (hull.size() < 2) return 0;
  const double middle = (hull.front().card + hull.back().card) / 2;
  const auto right = std::ranges::lower_bound(hull.begin() + 1, hull.end() - 1, middle, {}, &Point::card);
  return slope_between(right[-1], *right);
}

// Of the offsets that fit, the lowest is taken, so that no op seems to end after a wait of the host that it ended.
// If none fits, no op may arrive before its launch.
void CardClock::fit() {
  Bounds all;
  for (const auto& [number, bounds] : stretches_) all.include(bounds);
  const auto is_below_seen = [&](const std::optional<Point>& lower) {
    return !lower || !all.seen || lower->offset <= all.seen->offset;
  };
  const bool is_steady = is_below_seen(all.missed) && is_below_seen(all.launched);
  slope_ = is_steady ? 0 : fit_slope(all);

  std::map<std::int64_t, Bounds> blocks;
  for (const auto& [number, bounds] : stretches_) {
    // A short last block would have loose bounds, so it joins the one before.
    const std::int64_t first = stretches_.begin()->first;
    const std::int64_t last_block =
        std::max<std::int64_t>((stretches_.rbegin()->first - first) / stretches_per_knot - 1, 0);
    blocks[is_steady ? 0 : std::min((number - first) / stretches_per_knot, last_block)].include(bounds, slope_);
  }
  knots_.clear();
  for (const auto& [number, block] : blocks) {
    if (!block.seen) continue;
    const auto level = [&](const Point& point) { return point.offset - slope_ * point.card; };
    double offset = level(*block.seen);
    if (block.missed) offset = std::min(offset, level(*block.missed));
    if (block.launched) offset = block.missed ? std::max(offset, level(*block.launched)) : level(*block.launched);
    const std::int64_t middle = stretches_.begin()->first + number * stretches_per_knot + stretches_per_knot / 2;
    knots_.push_back({static_cast<double>(middle) * stretch_ns, offset});
  }
}

Time CardClock::to_host(std::uint64_t card_ns) const {
  if (knots_.empty() || !first_card_ns_) return 0;
  const double card = signed_distance(*first_card_ns_, card_ns);
  const auto after = std::ranges::upper_bound(knots_, card, {}, &Point::card);
  double offset = after == knots_.begin() ? after->offset : after[-1].offset;
  if (after != knots_.begin() && after != knots_.end()) {
    offset += (after->offset - offset) * (card - after[-1].card) / (after->card - after[-1].card);
  }
  constexpr double far = 4e18;
  const std::int64_t whole = std::llround(std::clamp(offset + slope_ * card, -far, far));
  return first_host_ + (card_ns - *first_card_ns_) + static_cast<std::uint64_t>(whole);
}

void CardClock::forget_the_past() {
  constexpr std::size_t kept = 1200;
  while (stretches_.size() > kept) stretches_.erase(stretches_.begin());
}

}  // namespace hccl_diag::collectives
