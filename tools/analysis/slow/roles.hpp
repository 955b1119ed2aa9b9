#pragma once

#include <cstddef>
#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// Places in `Job::ranks`.
struct PeerGroup {
  std::vector<std::size_t> judged;  ///< Each rank is judged in one group,
  std::vector<std::size_t> peers;   ///< against these, which include it.
};

/// Ranks have the same role if they make the same kinds of call, in communicators of the same sizes and to as many
/// peers. That sets a pipeline's first and last stage, or a master, apart from ranks that have other work. Ranks that
/// are alone in their role have the whole job as their peers.
std::vector<PeerGroup> group_by_role(const Job& job);

}  // namespace hccl_diag::collectives
