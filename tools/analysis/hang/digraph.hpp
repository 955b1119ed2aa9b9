#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hccl_diag::collectives::hang {

/// A directed graph. No method recurses, so a chain may be as long as a job has ranks.
class Digraph {
 public:
  using Node = std::uint32_t;
  static constexpr std::uint32_t unreachable = UINT32_MAX;

  std::size_t size() const { return edges_.size(); }
  void resize(std::size_t nodes) { edges_.resize(nodes); }
  void add_edge(Node from, Node to) { edges_[from].push_back(to); }

  bool has_edges_from(Node node) const { return !edges_[node].empty(); }

  Digraph reversed() const;

  /// For each node, the fewest edges that lead to it from any of `starts`.
  std::vector<std::uint32_t> distances_from(std::span<const Node> starts) const;
  std::vector<bool> reached_from(std::span<const Node> starts) const;

  /// Returns the sinks that `starts` lead to. Each is a sorted set of nodes that reach one another and nothing else.
  std::vector<std::vector<Node>> dead_ends_from(std::span<const Node> starts) const;

 private:
  std::vector<std::vector<Node>> edges_;
};

}  // namespace hccl_diag::collectives::hang
