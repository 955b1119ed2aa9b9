#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "events/card.hpp"

namespace hccl_diag::collectives {

/// Converts the times of one clock of a card to its host's. Nothing reads both clocks at once, so the offset is fitted
/// between bounds: an event completed after it was launched, after a poll that missed it, and before the poll that saw
/// it. While one offset fits all of them, differences stay exact. Otherwise the clocks drift, and the offset follows.
class CardClock {
 public:
  void add(const CardTime& seen);
  /// The event at `card_ns` was recorded after `launch`.
  void add_launch(std::uint64_t card_ns, Time launch);

  /// Call it after the last `add`, and before `to_host`.
  void fit();
  Time to_host(std::uint64_t card_ns) const;

  /// Keeps only the bounds of the last minute or so.
  void forget_the_past();

 private:
  /// The host's time less the card's, at a time of the card. Both count from the first that was added.
  struct Point {
    double card = 0;
    double offset = 0;
  };

  /// The tightest bounds of a short stretch. A miss is less sure than a launch: a card may show an event late.
  struct Bounds {
    std::optional<Point> seen;
    std::optional<Point> missed;
    std::optional<Point> launched;

    /// Takes the tighter of each, for an offset that changes by `slope`.
    void include(const Bounds& other, double slope = 0);
  };

  Point point_of(std::uint64_t card_ns, Time host);
  void include(const Point& at, const Bounds& bounds);
  double fit_slope(const Bounds& all) const;

  std::optional<std::uint64_t> first_card_ns_;
  Time first_host_ = 0;
  std::map<std::int64_t, Bounds> stretches_;
  double slope_ = 0;
  std::vector<Point> knots_;  ///< What the offset has besides the slope. It is linear between them.
};

}  // namespace hccl_diag::collectives
