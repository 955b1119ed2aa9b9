// The last step of every reader: ranks that were read one by one become a job.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "events/card.hpp"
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
  CommRole role = CommRole::ordinary;
  std::uint64_t identity = 0;  ///< This and the next two fields are copied from `CommInfo`.
  std::uint64_t parent_identity = 0;
  std::vector<Rank> parent_ranks;
  bool is_over = false;  ///< A communicator that is over on all of its ranks is left out of the job.
};

/// One rank as its reader produced it, before communicators are matched across ranks. Until then each
/// `Membership::comm` is an index into `comms`.
struct UnmatchedRank {
  RankRecord record;
  std::vector<CommView> comms;
  std::vector<CardNote> card_notes;  ///< The reader turns these into sentences for `Job::notes`.
};

/// Matches communicators by name, and sets the job's `ranks`, `communicators`, `period`, `timing`,
/// `world_size` (at least the one given) and `missing_ranks`. No rank may come twice. `unread` are the ranks that the
/// input holds but that were left out on purpose.
Job assemble_job(std::vector<UnmatchedRank> ranks, std::uint32_t world_size = 0, const std::vector<Rank>& unread = {});

}  // namespace hccl_diag::collectives
