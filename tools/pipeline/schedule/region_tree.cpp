#include "pipeline/schedule/region_tree.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace hccl_diag::pipeline {

void RegionTree::Box::include(const Box& other) {
  for (std::size_t axis = 0; axis < axes; ++axis) {
    low[axis] = std::min(low[axis], other.low[axis]);
    high[axis] = std::max(high[axis], other.high[axis]);
  }
}

bool RegionTree::Box::touches(const Box& other) const {
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (low[axis] > other.high[axis] || other.low[axis] > high[axis]) return false;
  }
  return true;
}

RegionTree::RegionTree(std::vector<const Region*> regions) : regions_(std::move(regions)) {
  // Regions with another number of axes, cut from the buffer under another shape, may overlap anything.
  std::size_t rank = 0;
  for (const Region* region : regions_) rank = std::max(rank, region->axes().size());
  for (const Region* region : regions_) {
    Box& box = boxes_.emplace_back();
    box.high.fill(std::numeric_limits<std::int32_t>::max());
    if (region->axes().size() != rank) continue;
    for (std::size_t axis = 0; axis < std::min(rank, Box::axes); ++axis) {
      box.low[axis] = static_cast<std::int32_t>(region->axes()[axis].lowest());
      box.high[axis] = static_cast<std::int32_t>(region->axes()[axis].highest());
    }
  }
  std::vector<std::size_t> positions(regions_.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (!positions.empty()) add_subtree(positions);
}

void RegionTree::add_subtree(std::span<std::size_t> positions) {
  Box bounds = boxes_[positions[0]];
  Box corners{bounds.low, bounds.low};
  for (const std::size_t position : positions) {
    bounds.include(boxes_[position]);
    corners.include({boxes_[position].low, boxes_[position].low});
  }
  const std::size_t node = nodes_.size();
  nodes_.push_back({bounds, 0, positions[0]});

  if (positions.size() > 1) {
    const auto spread = [&](std::size_t axis) { return corners.high[axis] - corners.low[axis]; };
    std::size_t widest = 0;
    for (std::size_t axis = 1; axis < Box::axes; ++axis) widest = spread(axis) > spread(widest) ? axis : widest;
    const std::size_t half = positions.size() / 2;
    std::nth_element(
        positions.begin(), positions.begin() + static_cast<std::ptrdiff_t>(half), positions.end(),
        [&](std::size_t one, std::size_t other) { return boxes_[one].low[widest] < boxes_[other].low[widest]; });
    add_subtree(positions.first(half));
    add_subtree(positions.subspan(half));
  }
  nodes_[node].after = nodes_.size();
}

std::size_t RegionTree::find_overlaps(std::size_t position, std::vector<std::size_t>& found) const {
  found.clear();
  std::size_t looked_at = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++looked_at) {
    const Node& node = nodes_[index];
    const bool touches = node.box.touches(boxes_[position]);
    const bool is_leaf = node.after == index + 1;
    if (touches && is_leaf && regions_[node.position]->overlaps(*regions_[position])) found.push_back(node.position);
    index = touches ? index + 1 : node.after;
  }
  return looked_at;
}

}  // namespace hccl_diag::pipeline
