#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace hccl_diag::collectives {

/// Union-find over the numbers below a count.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  /// The same number for all members of one set.
  std::size_t find(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(std::size_t one, std::size_t other) { parents_[find(one)] = find(other); }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace hccl_diag::collectives
