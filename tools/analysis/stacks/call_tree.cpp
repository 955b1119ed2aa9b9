#include "analysis/stacks/call_tree.hpp"

#include "analysis/stacks/stack_output.hpp"

namespace hccl_diag::collectives {

CallTree::CallTree(std::span<const Stack> stacks) {
  for (const Stack& stack : stacks) {
    Node node = root;
    for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
      for (const bool is_line : {false, true}) {
        const auto [child, is_new] = children_.try_emplace(key_of(node, *frame, is_line), entries_.size());
        if (is_new) entries_.push_back({node, &*frame, is_line});
        node = child->second;
      }
    }
    leaves_.push_back(node);
  }
}

CallTree::Key CallTree::key_of(Node parent, const Frame& frame, bool is_line) {
  return is_line ? Key(parent, {}, {}, frame.line) : Key(parent, frame.function, short_file_of(frame), 0);
}

CallTree::Node CallTree::deepest_match(const Stack& stack) const {
  Node node = root;
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    for (const bool is_line : {false, true}) {
      const auto child = children_.find(key_of(node, *frame, is_line));
      if (child == children_.end()) return node;
      node = child->second;
    }
  }
  return node;
}

bool CallTree::is_within(Node node, Node top) const {
  while (node > top) node = entries_[node].parent;
  return node == top;
}

std::vector<double> CallTree::times_of(std::span<const Stack> stacks, std::span<const StackSample> samples) const {
  std::vector<double> by_stack(stacks.size());
  for (const StackSample& sample : samples) by_stack[sample.stack] += static_cast<double>(sample.weight);
  std::vector<double> times(size());
  for (std::size_t at = 0; at < stacks.size(); ++at) {
    if (by_stack[at] != 0) times[deepest_match(stacks[at])] += by_stack[at];
  }
  for (Node node = size() - 1; node > root; --node) times[entries_[node].parent] += times[node];
  return times;
}

CallTree::Node CallTree::deepest_with(Node top, std::span<const double> values, double limit) const {
  for (Node node = top + 1; node < size(); ++node) {
    if (values[node] > limit && is_within(node, top)) top = node;
  }
  return top;
}

Stack CallTree::stack_of(Node node, std::span<const double> times) const {
  if (node != root && !entries_[node].is_line) {
    const Node function = node;
    for (Node line = function + 1; line < size(); ++line) {
      if (entries_[line].parent == function && (node == function || times[line] > times[node])) node = line;
    }
  }
  Stack stack;
  for (; node != root; node = entries_[node].parent) {
    if (entries_[node].is_line) stack.push_back(*entries_[node].frame);
  }
  return stack;
}

}  // namespace hccl_diag::collectives
