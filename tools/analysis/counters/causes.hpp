// Why a late rank was late: what its threads did in the time by which its gaps between calls exceed its peers'.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "analysis/counters/usage.hpp"

namespace hccl_diag::collectives {

enum class Cause : std::uint8_t { descheduled, page_faulting, more_host_work, blocked, unknown };

/// "descheduled", "page-faulting", "more host work", "blocked" or "unknown".
std::string_view name_of(Cause cause);

/// The scheduler shares out a crowded host unevenly, by up to this part of the time that each rank waits for a CPU.
inline constexpr double uneven_share_of_queue = 0.4;

struct Diagnosis {
  Cause cause = Cause::unknown;
  bool has_samples = false;
  Usage extra;                 ///< Its usage above its peers'. All figures are 0 if the samples explain too little.
  double usual_run_queue = 0;  ///< How long its peers waited for a CPU meanwhile, in calls too.

  /// Whether the rank merely had bad luck on a host where all ranks wait for a CPU.
  bool is_crowding() const;

  /// A sentence with the cause and its evidence, to follow "Rank 5".
  std::string describe() const;
};

/// `cost` is the rank's extra time, in nanoseconds.
Diagnosis diagnose(const GapUsage& rank, const GapUsage& peers, double cost);

/// A late rank of a job, and those that it is compared with. All are indices into `Job::ranks`.
struct LateRank {
  std::size_t rank_index = 0;
  std::span<const std::size_t> on_time_peers;
  Period period;  ///< When it was late, by the job's clock.
  double cost = 0;
};

Diagnosis diagnose(const Job& job, const Clocks& clocks, const Splits& splits, const LateRank& late);

}  // namespace hccl_diag::collectives
