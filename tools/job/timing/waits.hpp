// Splits the time that a rank spent in each call into waiting for other ranks and moving data.
#pragma once

#include <cstdint>
#include <vector>

#include "job/graph.hpp"
#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives {

/// How a call's time divides, in nanoseconds. `wait` and `transfer` add up to the time that the call blocked its thread
/// or stream, so both are 0 for a launch. Calls that a thread waits for together each count all the time until they
/// end, and each waits until the last arrival that any of them needed.
struct CallSplit {
  float wait = 0;                  ///< The time until the last rank that it needed had arrived.
  float transfer = 0;              ///< The time after that arrival.
  float early = 0;                 ///< The time from its beginning to that arrival, whether or not it blocked.
  std::uint32_t awaited : 31 = 0;  ///< That rank's index in `Job::ranks`, if `early` is above 0.
  bool whole : 1 = false;          ///< `transfer` is the whole movement of the data, so it gives a bandwidth.
};
static_assert(sizeof(CallSplit) == 16);

/// The splits of one `Membership`. Each list is parallel to the membership's calls.
struct MembershipSplits {
  std::vector<CallSplit> collectives;
  std::vector<CallSplit> point_to_point;
  /// When each call held its thread, from its first wait to its last. Empty if none had a wait.
  std::vector<Period> waited_collectives;
  std::vector<Period> waited_point_to_point;
  /// For each message that was posted and later waited for: when the rank came back into the library, perhaps with
  /// another call. 0 for other messages, and empty where the membership has no `waits`.
  std::vector<Time> returns;
  /// The nanoseconds by which it came after the punctual ranks of its collectives, and kept its peers' messages
  /// waiting.
  double lateness = 0;
  /// The nanoseconds that it stayed in collectives after the first rank had left, mostly for want of a core.
  double overrun = 0;

  /// The entries of one of the membership's calls.
  CallSplit& of(const CallRef& call);
  Period& waited(const CallRef& call);
};

/// Where a rank's time went, in nanoseconds. Calls that overlap count once.
struct RankTimes {
  double own = 0;  ///< The time between its first call and its last that lies outside any call.
  double wait = 0;
  double transfer = 0;
  double lateness = 0;  ///< This and `overrun` are the sums of those in `MembershipSplits`.
  double overrun = 0;

  void merge(const RankTimes& later);
};

class Splits {
 public:
  /// The job must outlive the result.
  Splits(const ExecutionGraph& graph, const Clocks& clocks);
  Splits(const Job& job, const Clocks& clocks) : Splits(ExecutionGraph(job), clocks) {}

  /// The arguments must be the job's own objects.
  const MembershipSplits& of(const RankRecord& rank, const Membership& member) const;
  const CallSplit& of(const RankRecord& rank, const CallRef& call) const;

  /// When the call held its thread or stream, by the rank's own clock. Empty if it never did, or never ended.
  Period blocked(const RankRecord& rank, const CallRef& call) const;

  /// The same, but only where the data says that a thread waited for the call.
  Period held(const RankRecord& rank, const CallRef& call) const;
  bool has_blocking_calls(const RankRecord& rank) const { return has_blocking_calls_[job_->index_of(rank)] != 0; }

  RankTimes times_of(const RankRecord& rank) const;

 private:
  class CommSplitter;

  MembershipSplits& to_change(const RankRecord& rank, const Membership& member);
  void find_returns(const RankRecord& rank);
  void extend_joint_waits(const RankRecord& rank);
  void infer_polling();

  const Job* job_;
  std::vector<std::vector<MembershipSplits>> ranks_;
  /// Whether each rank records its waits. If it does, a call without a recorded wait never blocked it.
  std::vector<std::uint8_t> marks_waits_;
  std::vector<std::uint8_t> has_blocking_calls_;  ///< Parallel to `Job::ranks`.
};

}  // namespace hccl_diag::collectives
