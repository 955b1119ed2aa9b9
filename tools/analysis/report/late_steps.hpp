// The calls in which each rank kept others waiting longest, by step. Ranks are global, and times are in nanoseconds by
// the job's clock. However large the job, the whole holds a bounded number of calls.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/slow/evidence.hpp"
#include "job/timing/waits.hpp"

namespace hccl_diag::collectives {

/// One member's part in an op.
struct MemberTimes {
  Rank rank = 0;
  Time launch = 0;
  Time arrival = 0;
  Time end = 0;  ///< 0 if it is not known.
  float wait = 0;
  float transfer = 0;
};

/// An op, as the rank that others waited for called it.
struct LateCall {
  double delay = 0;  ///< The longest that any member waited for the rank.
  std::string comm;
  OpKind kind = OpKind::unknown;
  std::uint64_t number = 0;
  std::uint64_t bytes = 0;
  CallSite site;
  std::vector<MemberTimes> members;
};

template <class Call>
struct LateStepOf {
  Rank rank = 0;
  Time begin = 0;  ///< The beginning of one of `Steps::times`, or 0 for the calls that lie in no step.
  bool is_straggler = false;
  double delay = 0;  ///< Summed over all `call_count` calls in which the rank was waited for.
  std::uint64_t call_count = 0;
  std::vector<Call> calls;  ///< The calls with the longest delay, the longest first.
};
using LateStep = LateStepOf<LateCall>;

struct LateSteps {
  std::vector<LateStep> steps;  ///< By rank, and then the longest delay first. Stragglers keep far more than others.
  std::map<Rank, std::uint64_t> step_counts;  ///< The known steps in which a rank was waited for, kept or not.

  void merge(LateSteps later);
};

/// `slow` is the evidence of the same window.
LateSteps find_late_steps(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits,
                          const SlowEvidence& slow);

}  // namespace hccl_diag::collectives
