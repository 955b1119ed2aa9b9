#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace hccl_diag::pipeline {

using Shape = std::vector<std::int64_t>;

/// The indices first, first + step, ... of one axis.
struct Selection {
  std::int64_t first = 0;
  std::int64_t step = 1;  ///< Not 0; may be negative.
  std::int64_t count = 1;
  bool drops_axis = false;  ///< Chosen by an integer, not by a slice.

  std::int64_t lowest() const { return step > 0 ? first : first + (count - 1) * step; }
  std::int64_t highest() const { return step > 0 ? first + (count - 1) * step : first; }
  auto operator<=>(const Selection&) const = default;
};

/// The elements of a buffer that a tensor covers. Scheduling ignores it; it tells apart the halves of a double buffer
/// and the tiles of a GM tensor when looking for unordered accesses.
class Region {
 public:
  /// The part that `keys` select on the leading axes of a tensor that covers this region and has the given shape.
  /// If an instruction has reshaped that tensor, its indices no longer map to the buffer's and the region stays as is.
  Region narrowed(const Shape& shape, std::span<const Selection> keys) const;

  bool overlaps(const Region& other) const;

  /// One selection for each axis of the buffer; none for the whole buffer.
  const std::vector<Selection>& axes() const { return axes_; }

  auto operator<=>(const Region&) const = default;

 private:
  bool has_shape(const Shape& shape) const;

  std::vector<Selection> axes_;
  bool exact_ = true;
};

}  // namespace hccl_diag::pipeline
