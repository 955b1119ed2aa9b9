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
  std::uint64_t identity = 0;  ///< These three are as in `CommInfo`.
  std::uint64_t parent_identity = 0;
  std::vector<Rank> parent_ranks;
  bool is_over = false;  ///< If all its ranks say so, it has nothing to tell and is left out of the job.
};

/// A rank before it has met the others: each `Membership::comm` is a place in `comms`.
struct LoneRank {
  RankRecord record;
  std::vector<CommView> comms;
  std::vector<CardNote> card_notes;  ///< For the reader to put into words.
};

/// Matches communicators by name, and sets the job's `ranks`, `communicators`, `period`, `timing`,
/// `world_size` (at least the one given) and `missing_ranks`. No rank may come twice. `unread` are the ranks that the
/// input holds but that were left out on purpose.
Job assemble_job(std::vector<LoneRank> ranks, std::uint32_t world_size = 0, const std::vector<Rank>& unread = {});

}  // namespace hccl_diag::collectives
