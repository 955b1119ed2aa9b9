// Which ranks have the same work, so that one of them can be slow beside the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// The groups of comparable ranks. Ranks are given as indices into `Job::ranks`.
struct Peers {
  /// Each rank is in exactly one group. Ranks of a group make the same kinds of call, in communicators of the same
  /// sizes. They are also of one pipeline stage, unless the job has only one pipeline. Each group is sorted.
  std::vector<std::vector<std::size_t>> groups;

  /// If the job has pipelines, these give each rank's stage and a number that all ranks of its pipeline share.
  std::vector<std::uint32_t> stage;
  std::vector<std::uint32_t> pipeline;

  bool has_stages() const { return !stage.empty(); }
};

Peers find_peers(const Job& job);

}  // namespace hccl_diag::collectives
