#pragma once

#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// One launch on each of two ranks, by their own clocks.
struct WakeUp {
  Time first = 0;
  Time second = 0;
};

/// Hosts run ahead of their devices, and apart from each other, until they wait for a result. The launches that follow
/// such a wait are the nearest to simultaneous. They are known by the long gap before them on both ranks. Empty unless
/// the ranks make equally many calls between the collectives that they share.
std::vector<WakeUp> find_wake_ups(const RankRecord& first, const RankRecord& second);

}  // namespace hccl_diag::collectives
