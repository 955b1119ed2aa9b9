#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "job/rank_record.hpp"

namespace hccl_diag::collectives {

/// A time in which a rank neither computed, nor copied, nor communicated.
struct IdleGap {
  Rank rank = 0;
  Period period;  ///< By the rank's own clock.
  /// The shortest of the host's ranges that covers at least half of it, or else the one that covers most. Empty if
  /// none covers more than a sliver.
  std::string host_activity;
  double host_share = 0;  ///< The fraction that this range covers.
  /// Whether the work that ended the gap was launched only after the gap began, so that the card waited for the host.
  std::optional<bool> launched_late;
};

std::vector<IdleGap> explain_idle_gaps(const RankRecord& rank, std::span<const Period> gaps);

}  // namespace hccl_diag::collectives
