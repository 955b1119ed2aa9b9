#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "formats/capture/recorded_process.hpp"

namespace hccl_diag::collectives {

/// Hosts' clocks may differ by this much.
inline constexpr Time clock_allowance = 120 * second;

/// Processes that are known to belong together.
struct Cohort {
  std::vector<std::size_t> processes;  ///< Indices into the list of recorded processes.
  std::set<Rank> ranks;                ///< The ranks that these processes claim.
  Period period;

  static Cohort of(std::span<const RecordedProcess> all, std::size_t index) {
    return {{index}, {all[index].ranks.begin(), all[index].ranks.end()}, all[index].period};
  }
  bool shares_a_rank_with(const Cohort& other) const {
    return std::ranges::any_of(other.ranks, [&](Rank rank) { return ranks.contains(rank); });
  }
  void absorb(const Cohort& other) {
    processes.insert(processes.end(), other.processes.begin(), other.processes.end());
    ranks.insert(other.ranks.begin(), other.ranks.end());
    period.include(other.period);
  }
};
using Cohorts = std::vector<Cohort>;

inline void sort_by_start(Cohorts& cohorts) {
  std::ranges::stable_sort(cohorts, {}, [](const Cohort& cohort) { return cohort.period.begin; });
}

}  // namespace hccl_diag::collectives
