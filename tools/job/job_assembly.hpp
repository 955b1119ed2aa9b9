// The last step of every reader: ranks that were read one by one become a job.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// No job or communicator is taken to be larger, so that a damaged number cannot exhaust memory.
inline constexpr std::uint32_t max_world_size = 1 << 20;

/// One rank's view of a communicator.
struct CommView {
  std::string name;
  std::uint32_t size = 0;     ///< 0 if unknown.
  std::vector<Rank> members;  ///< Empty if unknown.
  Time created = 0;           ///< Tells apart communicators that have the same name in turn.
};

/// A rank before it has met the others: each `Membership::comm` is a place in `comms`.
struct LoneRank {
  RankRecord record;
  std::vector<CommView> comms;
};

/// Matches communicators by name, and sets the job's `ranks`, `communicators`, `period`, `timing` (never to `device`),
/// `world_size` (at least the one given) and `missing_ranks`. No rank may come twice. `unread` are the ranks that the
/// input holds but that were left out on purpose. In a team, each process passes the ranks that it has read.
Job assemble_job(std::vector<LoneRank> ranks, std::uint32_t world_size = 0, const std::vector<Rank>& unread = {},
                 const Team& team = Team::alone());

}  // namespace hccl_diag::collectives
