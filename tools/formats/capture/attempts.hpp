// Restarts write into the same directory, and neither run ids nor process ids are unique. So attempts are told apart
// by everything at once: what the launcher said, a rank that comes again, and time. Where that cannot be right,
// identity.hpp decides.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "formats/capture/identity.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

struct AttemptMembers {
  Attempt attempt;
  std::vector<std::size_t> processes;  ///< Indices into the input, by rank.
  std::uint32_t world_size = 0;        ///< The launcher's word if it counts, or 0.
  /// The attempt was told from its communicators, so one that is made later may change it.
  bool is_by_communicators = false;
  Numbering numbering;
  std::vector<std::string> notes;  ///< For `Job::notes`.

  /// The global rank of what a process recorded as rank `claimed`. `no_rank` if its survey did not show that claim, and
  /// claims do not count.
  Rank rank_of(std::size_t process, Rank claimed) const;
};

/// It is called from several threads, and only where the launcher is in doubt.
using CommReader = std::function<std::vector<CommInfo>(const RecordedProcess&)>;

/// Returns the attempts, the oldest first.
std::vector<AttemptMembers> split_into_attempts(std::span<const RecordedProcess> processes,
                                                const CommReader& read_comms = read_communicators);

}  // namespace hccl_diag::collectives
