// Which ranks have the same work, so that one of them can be slow beside the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Ranks are indices into `Job::ranks`.
struct Peers {
  /// Each rank is in one. Ranks of a group make the same kinds of call, in communicators of the same sizes. They are
  /// also of one pipeline stage, unless the job has only one pipeline. Each group is sorted.
  std::vector<std::vector<std::size_t>> groups;

  /// By rank, if the job has pipelines: its position in its own, and a number that all ranks of that pipeline share.
  std::vector<std::uint32_t> stage;
  std::vector<std::uint32_t> pipeline;

  bool has_stages() const { return !stage.empty(); }
};

Peers find_peers(const Job& job);

}  // namespace hccl_diag::collectives
