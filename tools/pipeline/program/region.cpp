#include "pipeline/program/region.hpp"

#include <algorithm>
#include <cstdlib>

namespace hccl_diag::pipeline {
namespace {

bool share_an_index(const Selection& one, const Selection& other) {
  if (one.count == 0 || other.count == 0) return false;
  const bool one_is_sparser = std::abs(one.step) >= std::abs(other.step);
  const Selection& sparse = one_is_sparser ? one : other;
  const Selection& dense = one_is_sparser ? other : one;
  const std::int64_t stride = std::abs(sparse.step);
  const std::int64_t period = std::abs(dense.step);
  const std::int64_t low = std::max(sparse.lowest(), dense.lowest());
  const std::int64_t high = std::min(sparse.highest(), dense.highest());

  // Remainders repeat after `period` strides.
  std::int64_t index = sparse.lowest() + (low - sparse.lowest() + stride - 1) / stride * stride;
  for (std::int64_t tried = 0; index <= high && tried < period; ++tried, index += stride) {
    if ((index - dense.lowest()) % period == 0) return true;
  }
  return false;
}

}  // namespace

bool Region::has_shape(const Shape& shape) const {
  std::size_t kept = 0;
  for (const Selection& axis : axes_) {
    if (!axis.drops_axis && (kept == shape.size() || shape[kept++] != axis.count)) return false;
  }
  return kept == shape.size();
}

Region Region::narrowed(const Shape& shape, std::span<const Selection> keys) const {
  Region part = *this;
  if (axes_.empty()) {
    part.axes_.reserve(shape.size());
    for (const std::int64_t extent : shape) part.axes_.push_back({.count = extent});
  } else if (!exact_ || !has_shape(shape)) {
    part.exact_ = false;
    return part;
  }

  auto key = keys.begin();
  for (Selection& axis : part.axes_) {
    if (axis.drops_axis || key == keys.end()) continue;
    // The step of a single index means nothing, and may be large enough to overflow.
    const std::int64_t step = key->count > 1 ? axis.step * key->step : 1;
    axis = {axis.first + key->first * axis.step, step, key->count, key->drops_axis};
    ++key;
  }
  return part;
}

bool Region::overlaps(const Region& other) const {
  if (axes_.size() != other.axes_.size()) return true;
  return std::equal(axes_.begin(), axes_.end(), other.axes_.begin(), share_an_index);
}

}  // namespace hccl_diag::pipeline
