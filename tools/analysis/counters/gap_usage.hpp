// What a rank's threads did in the gaps between its calls. Samples come by the clock, so a window between two of them
// holds a mixture of calls and gaps. But the mixture varies, and from that each part's rates can be told apart.
#pragma once

#include <array>
#include <span>

#include "analysis/counters/usage.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// The time before a call in which no call held up the rank.
struct HostGap {
  Period period;
  ThreadId thread = 0;  ///< The thread that made the call.
};

/// Returns the rank's gaps in order of time. It takes those that end in `within`, which is on the job's clock.
std::vector<HostGap> host_gaps(const Job& job, std::size_t rank_index, const Clocks& clocks, const Splits& splits,
                               Period within);

/// Gaps of about one length.
struct GapClass {
  double count = 0;
  double time = 0;
  Usage usage;  ///< Lacks the gaps of threads that have no samples.
};

struct GapUsage {
  static constexpr std::size_t class_count = 32;

  std::array<GapClass, class_count> classes;  ///< Each class holds gaps twice as long as the one before.
  Usage overall;                              ///< The usage of the sampled threads, including their time in calls.

  void add(const GapUsage& other, double times);
};

GapUsage usage_in_gaps(std::span<const HostGap> gaps, const std::map<ThreadId, ThreadUsage>& threads);

}  // namespace hccl_diag::collectives
