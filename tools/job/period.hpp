#pragma once

#include <algorithm>
#include <cstdint>

#include "events/ids.hpp"

namespace hccl_diag::collectives {

inline constexpr Time millisecond = 1'000'000;
inline constexpr Time second = 1000 * millisecond;
inline constexpr Time end_of_time = UINT64_MAX;

/// The time from `begin` to `end`, both included. A default period is empty.
struct Period {
  Time begin = end_of_time;
  Time end = 0;

  static constexpr Period always() { return {0, end_of_time}; }

  bool empty() const { return begin > end; }
  Time length() const { return empty() ? 0 : end - begin; }
  bool contains(Time time) const { return begin <= time && time <= end; }
  Period intersection(const Period& other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool overlaps(const Period& other) const { return !intersection(other).empty(); }

  /// Grows to hold `time`, unless that is 0, the unknown time.
  void include(Time time) {
    if (time != 0) include({time, time});
  }
  void include(const Period& other) {
    if (!other.empty()) *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }

  bool operator==(const Period&) const = default;
};

}  // namespace hccl_diag::collectives
