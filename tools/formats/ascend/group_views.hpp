#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/ascend/profile_rank.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives {

/// The communicators of a job, pieced together from the hints of all its ranks.
class GroupViews {
 public:
  /// `hints` are in the order of their ranks.
  explicit GroupViews(const std::vector<GroupHints>& hints);

  /// Gives the rank the communicators and op numbers that all ranks agree on, and the peers and sizes that follow.
  UnmatchedRank match_communicators(ProfileRank rank) const;

  /// Whether some communicator's size is only the number of ranks that mention it.
  bool has_guessed_sizes() const;

 private:
  struct Group {
    CommView view;
    std::map<Rank, Rank> positions;  ///< By global rank.
    bool irregular = false;
    bool size_guessed = true;
  };

  static Group group_from(const std::string& id, const std::vector<const GroupHints*>& hints);

  std::map<std::string, std::string> full_ids_;  ///< For the three digits to which some files shorten an id.
  std::map<std::string, Group> groups_;
};

}  // namespace hccl_diag::collectives
