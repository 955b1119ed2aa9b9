// Works out what faults cost. Each gain is the replay as recorded less a replay in which the fault is fixed, in
// nanoseconds.
#pragma once

#include <vector>

#include "analysis/slow/links.hpp"
#include "analysis/slow/stragglers.hpp"

namespace hccl_diag::collectives {

class WhatIf {
 public:
  /// The arguments must outlive it. It takes the comparison's tracks.
  WhatIf(const ExecutionGraph& graph, const Peers& peers, Comparison& comparison, std::size_t sync_point_count);

  /// When the unchanged replay ends, since `Timelines::origin`.
  double recorded() const { return recorded_; }

  /// Sets each straggler's `cost` and `together`. They must be sorted with the largest excess first.
  void price(std::vector<Straggler>& stragglers) const;
  double gain_of(const SlowLink& link) const;

  /// The gain if the ranks that have more work than those of other stages or roles had as much. It has no ranks if
  /// there are none.
  Finding heavy_stages() const;
  /// The further gain if, once the stragglers are fixed, no rank were ever slower than its peers.
  Finding uneven_work(const Outliers& outliers) const;
  /// The same if the peers shared out that extra work, which is the least that the waiting costs.
  double sharing_gain(const Outliers& outliers) const;
  /// The gain with all work shared out evenly, over stages too, and each transfer as long as is usual for its kind.
  double balancing_gain() const;

 private:
  /// Returns a flag for each of `Job::ranks` that says whether it is one of the stragglers.
  std::vector<char> mark(std::span<const Straggler> stragglers) const;
  double with_fixed(std::span<const Straggler> stragglers) const;
  /// By rank: the `typical` own work of the ranks of its group.
  std::vector<double> work_of_groups(double (*typical)(std::vector<double>&)) const;

  const ExecutionGraph& graph_;
  const Job& job_;
  const Peers& peers_;
  const Comparison& comparison_;
  Replay replay_;
  double recorded_;
};

}  // namespace hccl_diag::collectives
