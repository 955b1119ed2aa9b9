#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/program/region.hpp"

namespace hccl_diag::pipeline {

/// Finds the regions of one buffer that overlap a given one, without looking at all of them: a tree of bounding boxes.
class RegionTree {
 public:
  /// The regions must outlive the tree.
  explicit RegionTree(std::vector<const Region*> regions);

  /// Sets `found` to the positions of the regions that overlap the one at `position`, itself included. Returns the
  /// number of boxes that it looked at.
  std::size_t find_overlaps(std::size_t position, std::vector<std::size_t>& found) const;

 private:
  /// Bounds on the leading axes. Further axes only make a box larger than its region.
  struct Box {
    static constexpr std::size_t axes = 6;
    std::array<std::int32_t, axes> low;
    std::array<std::int32_t, axes> high;

    void include(const Box& other);
    bool touches(const Box& other) const;
  };
  /// Nodes lie in depth-first order, so a node's first child follows it.
  struct Node {
    Box box;
    std::size_t after;     ///< The first node outside its subtree.
    std::size_t position;  ///< The position of a leaf's region.
  };

  void add_subtree(std::span<std::size_t> positions);

  std::vector<const Region*> regions_;
  std::vector<Box> boxes_;
  std::vector<Node> nodes_;
};

}  // namespace hccl_diag::pipeline
