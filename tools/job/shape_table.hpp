#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "job/call.hpp"

namespace hccl_diag::collectives {

/// The least power of two that holds `bytes`, or 0 for none. Sizes of one class are tallied together.
constexpr std::uint64_t size_class_of(std::uint64_t bytes) {
  return bytes == 0 ? 0 : std::bit_ceil(std::min(bytes, std::uint64_t{1} << 63));
}

/// Gathers one rank's distinct shapes, for a reader.
class ShapeTable {
 public:
  /// Returns the shape's index, which is the value for `Call::shape`.
  std::uint32_t intern(const Shape& shape);
  const Shape& operator[](std::uint32_t index) const { return shapes_[index]; }

  /// The value for `RankRecord::shapes`.
  const std::vector<Shape>& shapes() const { return shapes_; }

 private:
  std::uint32_t& slot_of(const Shape& shape);

  std::vector<Shape> shapes_;
  std::vector<std::uint32_t> slots_;  ///< A hash table of indices plus 1, at most half full.
};

}  // namespace hccl_diag::collectives
