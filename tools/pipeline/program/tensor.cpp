#include "pipeline/program/tensor.hpp"

#include <algorithm>
#include <utility>

#include "io/error.hpp"

namespace hccl_diag::pipeline {

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return '[' + text + ']';
}

std::int64_t element_count(const Shape& shape) {
  if (shape.empty()) fail("a size needs at least one axis");
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("size {} has a negative axis", shape_text(shape));
    if (extent > max_elements) fail("size {} has an axis longer than {}", shape_text(shape), max_elements);
    count = std::min(count * extent, max_elements + 1);
  }
  if (count > max_elements) fail("size {} has more than {} elements", shape_text(shape), max_elements);
  return count;
}

Tensor::Tensor(Memory memory, Layout layout, bool initialised, const Site* site)
    : layout(std::move(layout)), valid(initialised || memory == Memory::gm), memory_(memory), site_(site) {}

// `rest = rest[n:]` in a loop makes a chain too long to release recursively.
Tensor::~Tensor() {
  while (parent_ && parent_.use_count() == 1) parent_ = std::exchange(parent_->parent_, nullptr);
}

void Tensor::fail_for_lack_of(std::string_view what) const {
  fail("{} has no {} yet: give it one, or write to it first", description(), what);
}

DataType Tensor::type() const {
  if (!layout.type) fail_for_lack_of("dtype");
  return *layout.type;
}

Format Tensor::format() const {
  if (!layout.format) fail_for_lack_of("format");
  return *layout.format;
}

const Shape& Tensor::shape() const {
  if (layout.shape.empty()) fail_for_lack_of("size");
  return layout.shape;
}

std::int64_t Tensor::extent(std::size_t axis) const {
  if (axis >= shape().size()) fail("too many indices for a tensor of size {}", shape_text(layout.shape));
  return layout.shape[axis];
}

TensorPtr Tensor::slice(const TensorPtr& parent, std::span<const Selection> keys) {
  if (keys.empty()) fail("a slice needs at least one index");
  const Shape& whole = parent->layout.shape;
  Shape shape;
  for (std::size_t axis = 0; axis < keys.size(); ++axis) {
    const Selection& key = keys[axis];
    const std::int64_t extent = parent->extent(axis);
    if (!key.drops_axis) {
      shape.push_back(key.count);
    } else if (key.first < 0 || key.first >= extent) {
      fail("index {} is outside axis {} of a tensor of size {}", key.first, axis, shape_text(whole));
    }
  }
  shape.insert(shape.end(), whole.begin() + static_cast<std::ptrdiff_t>(keys.size()), whole.end());
  if (shape.empty()) fail("these indices drop every axis; write k:k+1 to keep one");

  Layout layout{parent->layout.type, std::move(shape), parent->layout.format};
  auto part = std::make_shared<Tensor>(parent->memory_, std::move(layout), false, parent->site_);
  part->valid = parent->valid;
  part->parent_ = parent;
  part->region_ = parent->region_.narrowed(whole, keys);
  return part;
}

std::string Tensor::description() const {
  return fmt::format("{}the {} tensor of {}", parent_ ? "a slice of " : "", name_of(memory_), site_->text());
}

}  // namespace hccl_diag::pipeline
