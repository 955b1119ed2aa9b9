// What got slower between a baseline and another run, or another window of the same run.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>
#include "analysis/breakdown/breakdown.hpp"
#include "analysis/slow/slow.hpp"
#include "io/output/sink.hpp"

namespace hccl_diag::collectives {

/// What a comparison needs of one side, so that only one job is in memory at a time.
struct RunProfile {
  std::string description;
  std::vector<std::string> caveats;
  Timing timing = Timing::completion;
  bool from_launch_gaps = false;
  std::vector<double> steps;  ///< The duration of each step.
  RankTimes times;            ///< Summed over its ranks.
  double span = 0;            ///< In nanoseconds, as is `step_time`.
  double step_time = 0;       ///< The mean, or 0 without steps.
  double crowding = 1;        ///< How many times as long its threads took over their CPU time for want of a core.
  OpCosts ops;
  Breakdown breakdown;                               ///< Empty unless the caller has added one.
  std::map<std::string, std::vector<Rank>> members;  ///< By communicator.
  std::map<Rank, double>
      /// Each has the share of the job that it cost, or for which it was late if it is only a suspect.
      culprits;
};

/// `job` may be an outline without calls.
RunProfile profile_of(SlowAnalysis slow, const Job& job);
inline RunProfile profile_of(const Job& job) { return profile_of(analyse_slowness(job), job); }

struct OpChange {
  enum class Cause : std::uint8_t { transfer, wait, launch_gap };

  OpKey key;  ///< It uses the communicator names of the second run.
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

/// The nanoseconds by which a step got longer, and how the mean rank spent them. Launch times give NaN for those.
struct StepChange {
  double added = 0;
  double own = 0;
  double wait = 0;
  double transfer = 0;
};

struct Diff {
  DiffVerdict verdict = DiffVerdict::unknown;
  std::optional<StepChange> step_change;  ///< It is set if the steps got significantly longer or shorter.
  std::vector<OpChange> regressions;      ///< Slower transfers first, since they make others wait; then by time lost.
  std::vector<OpChange> improvements;     ///< Sorted in the same way.
  std::vector<Rank> new_culprits;
  std::vector<Rank> new_suspects;  ///< With launch times alone, new stragglers are listed here instead.
  std::size_t compared = 0;        ///< Combinations of op, size and communicator, as are the next two.
  std::size_t only_before = 0;
  std::size_t only_after = 0;
};

/// Throws `Error` if only one side has launch times alone.
Diff compare(const RunProfile& before, const RunProfile& after);

std::string diff_text(const Diff& diff, const RunProfile& before, const RunProfile& after);
void write_diff_json(Sink& out, const Diff& diff, const RunProfile& before, const RunProfile& after);

}  // namespace hccl_diag::collectives
