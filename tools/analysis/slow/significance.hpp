// The one rule for what counts as a finding, and all of its constants. Times are in nanoseconds.
//
// An effect is significant if it stands `least_sigmas` above the job's own noise. It is worth reporting if the replay
// says that removing it wins enough.
#pragma once

#include <algorithm>
#include <cstddef>

namespace hccl_diag::collectives {

/// Fewer than one rank in a million gets this far by chance, so a large healthy job accuses nobody.
inline constexpr double least_sigmas = 5;

constexpr bool is_significant(double effect, double noise) { return effect > 0 && effect >= least_sigmas * noise; }

/// The least noise that any job is assumed to have, however alike a few of its ranks happen to be.
struct Precision {
  double noise_share;  ///< The noise as a share of the time in which an effect lasted.
  double least_gain;
  double least_stall;  ///< The least gain of an effect that happened only once or twice.

  /// Links of one kind differ by their route and their share of a switch, so they are compared by a ratio.
  struct Links {
    double least_slowdown;
    double quantile;  ///< The quantile of a link's transfer times that is compared.
    std::size_t least_transfers;
  } links;
};

/// Processes that share a host's cores and caches differ by up to 3% and by a few time slices, and any of them can lose
/// its core for some tens of milliseconds, also during a transfer.
inline constexpr Precision host_precision{0.03 / least_sigmas, 20e6, 100e6, {2.5, 0.1, 8}};
/// Healthy cards of one kind differ by under 1%, and nothing else runs on them.
inline constexpr Precision card_precision{0.0075 / least_sigmas, 1e6, 1e6, {1.5, 0.5, 1}};

/// On a host with more work than cores, the scheduler takes time from ranks unevenly. This part of the time for which
/// it keeps a rank from leaving finished ops is taken to be noise in the rank's own work too.
inline constexpr double noise_share_of_overrun = 0.03;

/// Nobody drains a node for less than this share of the job.
inline constexpr double least_share_for_culprit = 0.01;

/// Every job has some uneven work and a few one-off pauses, such as reading its input. They count from the speedup at
/// which Lin et al. (OSDI 2025) call a job straggling. Waiting is also significant only above what a lack of cores
/// explains.
inline constexpr double least_speedup = 1.1;
inline constexpr double least_share_for_imbalance = 1 - 1 / least_speedup;

/// Steps drift by a few percent as a job warms up and its data changes.
inline constexpr double least_step_change = 0.05;

/// Lin et al. discard a replay that is further than this from its recording.
inline constexpr double largest_replay_error = 0.05;

/// An effect is put down to one thing, such as the host or two stalls, if that thing explains this part of it.
inline constexpr double major_part = 0.75;

/// `healthy` is said only if the ranks' work could be compared for this share of the job.
inline constexpr double least_known_share = 0.5;

constexpr bool is_worth_naming(double gain, double span, bool once, const Precision& precision) {
  return once ? gain >= std::max(precision.least_stall, least_share_for_imbalance * span)
              : gain >= std::max(precision.least_gain, least_share_for_culprit * span);
}

}  // namespace hccl_diag::collectives
