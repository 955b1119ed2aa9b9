#include "analysis/hang/digraph.hpp"

#include <algorithm>

namespace hccl_diag::collectives::hang {

Digraph Digraph::reversed() const {
  Digraph result;
  result.resize(size());
  for (Node from = 0; from < size(); ++from) {
    for (const Node to : edges_[from]) result.add_edge(to, from);
  }
  return result;
}

std::vector<std::uint32_t> Digraph::distances_from(std::span<const Node> starts) const {
  std::vector<std::uint32_t> distances(size(), unreachable);
  std::vector<Node> queue(starts.begin(), starts.end());
  for (const Node start : starts) distances[start] = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Node from = queue[next];
    for (const Node to : edges_[from]) {
      if (distances[to] != unreachable) continue;
      distances[to] = distances[from] + 1;
      queue.push_back(to);
    }
  }
  return distances;
}

std::vector<bool> Digraph::reached_from(std::span<const Node> starts) const {
  std::vector<bool> is_reached;
  for (const std::uint32_t distance : distances_from(starts)) is_reached.push_back(distance != unreachable);
  return is_reached;
}

// Kosaraju's algorithm: in reverse order of finishing, the nodes that reach a node and are still free are its
// component.
std::vector<std::vector<Digraph::Node>> Digraph::dead_ends_from(std::span<const Node> starts) const {
  std::vector<Node> finished;
  std::vector<bool> is_reached(size());
  std::vector<std::pair<Node, std::size_t>> path;
  const auto enter = [&](Node node) {
    if (!is_reached[node]) path.emplace_back(node, 0);
    is_reached[node] = true;
  };
  for (const Node start : starts) {
    for (enter(start); !path.empty();) {
      auto& [node, next_edge] = path.back();
      if (next_edge < edges_[node].size()) {
        enter(edges_[node][next_edge++]);
      } else {
        finished.push_back(node);
        path.pop_back();
      }
    }
  }

  const Digraph back = reversed();
  std::vector<Node> leaders(size(), unreachable);
  std::vector<std::vector<Node>> ends;
  for (auto leader = finished.rbegin(); leader != finished.rend(); ++leader) {
    if (leaders[*leader] != unreachable) continue;
    std::vector<Node> component = {leaders[*leader] = *leader};
    for (std::size_t next = 0; next < component.size(); ++next) {
      for (const Node from : back.edges_[component[next]]) {
        if (!is_reached[from] || leaders[from] != unreachable) continue;
        leaders[from] = *leader;
        component.push_back(from);
      }
    }
    const auto stays_inside = [&](Node node) {
      return std::ranges::all_of(edges_[node], [&](Node to) { return leaders[to] == *leader; });
    };
    if (!std::ranges::all_of(component, stays_inside)) continue;
    std::ranges::sort(component);
    ends.push_back(std::move(component));
  }
  std::ranges::sort(ends);
  return ends;
}

}  // namespace hccl_diag::collectives::hang
