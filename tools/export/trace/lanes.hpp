#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace hccl_diag::collectives {

/// Where a slice was drawn, in the trace's own time.
struct Placement {
  std::uint32_t process = 0;
  std::uint32_t lane = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Viewers hide slices that overlap on one lane, so each slice gets the first row that is free.
class RowPacker {
 public:
  /// Slices must come by their beginning.
  std::size_t place(std::int64_t begin, std::int64_t end) {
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

  LeastFirst<std::pair<std::int64_t, std::size_t>> busy_;  ///< End and row.
  LeastFirst<std::size_t> free_;
};

}  // namespace hccl_diag::collectives
