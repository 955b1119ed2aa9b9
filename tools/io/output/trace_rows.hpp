// Perfetto requires the slices of one thread to nest or be disjoint, and hides or misplaces any other. These classes
// spread the slices of a lane over as many rows as that takes. Times are in nanoseconds, and rows count from 0.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace hccl_diag {

/// Gives each slice the first row in which it overlaps no other.
class DisjointRows {
 public:
  /// Returns the slice's row. Slices must be added in the order of their beginning.
  std::size_t add(std::int64_t begin, std::int64_t end) {
    for (; !busy_.empty() && busy_.top().first <= begin; busy_.pop()) free_.push(busy_.top().second);
    std::size_t row = busy_.size();
    if (!free_.empty()) {
      row = free_.top();
      free_.pop();
    }
    busy_.emplace(end, row);
    return row;
  }

 private:
  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  LeastFirst<std::pair<std::int64_t, std::size_t>> busy_;  ///< The end of each row's last slice, and the row.
  LeastFirst<std::size_t> free_;
};

/// Keeps a slice in row 0 if it nests there, and gives the others disjoint rows from 1.
///
/// Some releases of Perfetto read a slice's beginning as a double, which moves a time since 1970 by up to 128 ns. A
/// slice stays in row 0 only if it nests both as it is written and as they read it.
class NestingRows {
 public:
  /// Returns the slice's row. Slices must be added in the order of their beginning.
  std::size_t add(std::int64_t begin, std::int64_t duration) {
    const std::int64_t rounded = begin % 1000 == 0 ? begin : std::llround(microseconds_of(begin) * 1000);
    if (!nests(written_ends_, begin, duration) || !nests(rounded_ends_, rounded, duration)) {
      return 1 + further_rows_.add(begin, begin + duration + rounding_margin);
    }
    written_ends_.push_back(begin + duration);
    rounded_ends_.push_back(rounded + duration);
    return 0;
  }

 private:
  static constexpr std::int64_t rounding_margin = 512;
  /// Perfetto drops slices that are nested more deeply.
  static constexpr std::size_t max_depth = 250;

  static double microseconds_of(std::int64_t time) {
    const std::int64_t whole = time / 1000;
    return static_cast<double>(whole) + static_cast<double>(time % 1000) / 1000;
  }

  /// `ends` are those of the open slices, the innermost last. The slices that have ended by `begin` are removed.
  static bool nests(std::vector<std::int64_t>& ends, std::int64_t begin, std::int64_t duration) {
    while (!ends.empty() && ends.back() <= begin) ends.pop_back();
    return ends.empty() || (begin + duration <= ends.back() && ends.size() < max_depth);
  }

  std::vector<std::int64_t> written_ends_;
  std::vector<std::int64_t> rounded_ends_;
  DisjointRows further_rows_;
};

}  // namespace hccl_diag
