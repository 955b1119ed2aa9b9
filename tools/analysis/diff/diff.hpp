// What got slower between a baseline and another run, or another window of the same run.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/slow/slow.hpp"

namespace hccl_diag::collectives {

/// What a comparison needs of one side, so that only one job is in memory at a time.
struct RunProfile {
  std::string description;
  std::vector<std::string> caveats;
  Timing timing = Timing::completion;
  bool from_launch_gaps = false;
  double span = 0;       ///< In nanoseconds, as is `step_time`.
  double step_time = 0;  ///< The mean, or 0 without steps.
  double crowding = 1;   ///< See `crowding_factor`.
  OpCosts ops;
  std::map<std::string, std::vector<Rank>> members;  ///< By communicator.
  std::map<Rank, double> culprits;                   ///< With the share of the job that each cost.
};

RunProfile profile_of(const Job& job);

struct OpChange {
  enum class Cause : std::uint8_t { transfer, wait, launch_gap };

  OpKey key;  ///< By the names of the second side.
  OpCost before;
  OpCost after;
  Cause cause = Cause::transfer;
  double added = 0;  ///< The nanoseconds that each of its ranks lost on the second side; negative for a gain.
};

std::string_view name_of(OpChange::Cause cause);

/// The mean nanoseconds of a call: its wait and transfer, or the gap before its launch.
double time_per_call(const OpCost& cost);

enum class DiffVerdict : std::uint8_t { equal, regressed, improved, unknown };

std::string_view name_of(DiffVerdict verdict);

struct Diff {
  DiffVerdict verdict = DiffVerdict::unknown;
  std::vector<OpChange> regressions;   ///< Slower transfers first, since they make others wait; then by time lost.
  std::vector<OpChange> improvements;  ///< Likewise.
  std::vector<Rank> new_culprits;
  std::size_t compared = 0;  ///< Combinations of op, size and communicator, as are the next two.
  std::size_t only_before = 0;
  std::size_t only_after = 0;
};

/// Throws `Error` if only one side has launch times alone.
Diff compare(const RunProfile& before, const RunProfile& after);

}  // namespace hccl_diag::collectives
