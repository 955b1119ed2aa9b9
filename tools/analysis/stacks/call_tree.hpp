#pragma once

#include <map>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "job/stack.hpp"

namespace hccl_diag::collectives {

/// One rank's stacks, joined where they begin alike. Levels alternate: a function, then a line of it. So time that is
/// spread over a function's lines still adds up in one node. The stacks must outlive it.
class CallTree {
 public:
  /// A node's number is above its parent's.
  using Node = std::size_t;
  static constexpr Node root = 0;

  explicit CallTree(std::span<const Stack> stacks);

  std::size_t size() const { return entries_.size(); }

  /// The nanoseconds in and below each node. The stacks may be another rank's.
  std::vector<double> times_of(std::span<const Stack> stacks, std::span<const StackSample> samples) const;

  /// The deepest node in or below `top` whose value is above `limit`.
  Node deepest_with(Node top, std::span<const double> values, double limit) const;

  /// Whether the tree's own stack of that index passes through `node`.
  bool holds(Node node, std::uint32_t stack) const { return is_within(leaves_[stack], node); }

  /// The stack that leads to `node`. A function stands at the line that has most of `times`.
  Stack stack_of(Node node, std::span<const double> times) const;

 private:
  struct Entry {
    Node parent = root;
    const Frame* frame = nullptr;
    bool is_line = false;
  };
  using Key = std::tuple<Node, std::string_view, std::string_view, std::uint32_t>;

  static Key key_of(Node parent, const Frame& frame, bool is_line);
  Node deepest_match(const Stack& stack) const;
  bool is_within(Node node, Node top) const;

  std::vector<Entry> entries_ = {Entry{}};
  std::map<Key, Node> children_;
  std::vector<Node> leaves_;
};

}  // namespace hccl_diag::collectives
