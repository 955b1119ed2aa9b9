// Which arrivals of other ranks each call needs before it can end.
#pragma once

#include <unordered_map>
#include <vector>

#include "job/timing/timeline.hpp"

namespace hccl_diag::collectives {

struct Dependencies {
  /// A moment of one rank, other than an arrival, that a call waited for. A host library moves a message only once
  /// both of its ranks are back inside the library.
  struct Release {
    Time time = 0;  ///< On the job's clock.
    SyncPoint sync_point = 0;
  };

  Dependencies(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits);

  /// By `ExecutionGraph::index_of`: whether the call needs all members of its op. A buffered send does not.
  std::vector<bool> needs_members;
  /// By the same index: the release that the call needs, if any.
  std::unordered_map<std::size_t, SyncPoint> needs_release;
  std::vector<std::vector<Release>> releases;  ///< The releases of each rank, sorted by time.
  std::size_t sync_point_count = 0;
};

}  // namespace hccl_diag::collectives
