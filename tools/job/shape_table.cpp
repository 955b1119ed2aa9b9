#include "job/shape_table.hpp"

#include <algorithm>

namespace hccl_diag::collectives {
namespace {

std::uint64_t hash_of(const Shape& shape) {
  const auto join = [](auto high, auto low) {
    return static_cast<std::uint64_t>(high) << 32 | static_cast<std::uint32_t>(low);
  };
  std::uint64_t hash = 0;
  for (const std::uint64_t part : {shape.count, shape.bytes, join(shape.peer, shape.tag), join(shape.root, shape.kind),
                                   join(shape.thread + shape.stream, shape.algorithm)}) {
    hash = (hash ^ part) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

}  // namespace

std::uint32_t ShapeTable::intern(const Shape& shape) {
  if (2 * shapes_.size() >= slots_.size()) {
    slots_.assign(std::max<std::size_t>(64, 2 * slots_.size()), 0);
    for (std::uint32_t index = 0; index < shapes_.size(); ++index) slot_of(shapes_[index]) = index + 1;
  }
  std::uint32_t& slot = slot_of(shape);
  if (slot == 0) {
    shapes_.push_back(shape);
    slot = static_cast<std::uint32_t>(shapes_.size());
  }
  return slot - 1;
}

std::uint32_t& ShapeTable::slot_of(const Shape& shape) {
  for (std::uint64_t at = hash_of(shape);; ++at) {
    std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
    if (slot == 0 || shapes_[slot - 1] == shape) return slot;
  }
}

}  // namespace hccl_diag::collectives
