// Where one rank's time went. docs/profiles.md defines each part.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// In nanoseconds. Work that runs side by side counts once, so compute, exposed communication, copy and idle add up to
/// the length. A part that the data cannot tell is NaN, and so is any sum that includes it.
struct TimeParts {
  double length = 0;
  double compute = 0;        ///< It includes `overlap`.
  double communication = 0;  ///< It includes `overlap` too.
  double overlap = 0;
  /// The communication that no compute hides. It is the sum of the next two.
  double exposed_communication = 0;
  double exposed_wait = 0;  ///< The part in which some call waits for another rank.
  double exposed_transfer = 0;
  double copy = 0;  ///< Memory copies with neither compute nor communication beside them.
  double idle = 0;
  double bubble = 0;  ///< The time in sends and receives, with no compute known to run beside them.

  TimeParts& operator+=(const TimeParts& other);
  TimeParts operator/(double divisor) const;
};

struct RankStepTimes {
  bool has_compute = false;
  Period extent;  ///< From the beginning of its first work to the end of its last.
  TimeParts total;
  std::map<std::uint64_t, TimeParts> steps;  ///< By the application's own numbers. Work before the first is in none.
  std::vector<Period> longest_gaps;          ///< The longest periods in which it was idle, the longest first.
};

inline constexpr std::size_t most_idle_gaps = 10;

/// Whether waiting can be told from transfer in these calls, by another member's data or by the card's own account.
bool tells_waiting(const Job& job, const Membership& member);

/// Compute is known only in a job that was loaded with `Selection::with_compute`.
RankStepTimes step_times_of(const Job& job, const RankRecord& rank, const Splits& splits);

}  // namespace hccl_diag::collectives
