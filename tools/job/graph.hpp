// The execution graph: every call of the job, joined with the other ranks' calls in the same op. It needs no common
// clock. `hang` walks its unfinished ops, and the other analyses time its finished ones (timing/waits.hpp).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "job/job.hpp"

namespace hccl_diag::collectives {

/// A call together with the rank that made it.
struct RankCall : CallRef {
  const RankRecord* rank = nullptr;

  const Shape& shape() const { return rank->shape_of(*call); }
  /// Whether a thread is blocked on it, if it is open.
  bool is_waited_for() const;
  explicit operator bool() const { return call != nullptr; }
};

/// Calls `visit(const RankCall&)` for each call of the rank.
template <class Visit>
void for_each_own_call(const RankRecord& rank, Visit&& visit) {
  for_each_call(rank, [&](const CallRef& ref) { visit(RankCall{ref, &rank}); });
}

/// A collective with those of its members that recorded it, or a message with its send and then its receive.
struct MatchedOp {
  CommIndex comm = 0;
  std::uint32_t first_member = 0;  ///< An index into the graph's private list of members.
  std::uint32_t member_count = 0;
  bool is_message = false;
  bool is_guessed = false;  ///< See `OpMember::is_guessed`.
};

class ExecutionGraph {
 public:
  /// The job must outlive the graph, and must not change.
  explicit ExecutionGraph(const Job& job);

  const Job& job() const { return *job_; }
  /// The ranks that have data in the communicator, by their rank within it.
  const std::vector<Participant>& participants(CommIndex comm) const { return participants_[comm]; }

  /// All ops, sorted by communicator. Within a communicator the collectives come first, in the order of their numbers.
  std::span<const MatchedOp> ops() const { return ops_; }
  std::span<const MatchedOp> ops(CommIndex comm) const {
    return ops().subspan(first_ops_[comm], first_ops_[comm + 1] - first_ops_[comm]);
  }
  RankCall member(const MatchedOp& op, std::size_t nth) const;

  /// The op that the call belongs to. It is null for a message whose other end is not in the data.
  const MatchedOp* op_of(const RankCall& call) const {
    const std::uint32_t op = op_of_call_[index_of(call)];
    return op == no_op ? nullptr : &ops_[op];
  }
  /// The other end of a message. It is false if the data lacks it.
  RankCall counterpart_of(const RankCall& call) const;
  /// Whether the peer of a send or a receive is known not to have made its call. Its call may also just be missing.
  bool is_unanswered(const RankCall& call) const;

  /// Calls are numbered from 0, so that an analysis can keep a plain array with a value for each.
  std::size_t call_count() const { return op_of_call_.size(); }
  std::size_t index_of(const RankCall& call) const {
    const Membership& member = *call.membership;
    const std::size_t first = first_calls_[job_->index_of(*call.rank)][&member - call.rank->memberships.data()];
    return first + (call.op.is_point_to_point() ? member.collectives.size() + (call.call - member.point_to_point.data())
                                                : call.call - member.collectives.data());
  }

 private:
  static constexpr std::uint32_t no_op = UINT32_MAX;

  struct PackedMember {
    std::uint32_t participant = 0;
    std::uint32_t call = 0;  ///< An index into the participant's collectives, or into its point-to-point calls.
  };

  void match(CommIndex comm);

  const Job* job_;
  std::vector<std::vector<Participant>> participants_;
  /// The index of the first call of each membership of each rank.
  std::vector<std::vector<std::size_t>> first_calls_;
  /// The index of each communicator's first op, and then the number of ops.
  std::vector<std::size_t> first_ops_;
  std::vector<MatchedOp> ops_;
  std::vector<PackedMember> members_;
  std::vector<std::uint32_t> op_of_call_;
};

inline RankCall ExecutionGraph::member(const MatchedOp& op, std::size_t nth) const {
  const PackedMember& packed = members_[op.first_member + nth];
  const auto& [rank, member] = participants_[op.comm][packed.participant];
  const Call& call = (op.is_message ? member->point_to_point : member->collectives)[packed.call];
  return {{member, &call, op.is_message ? OpId::point_to_point(call.number) : OpId::collective(call.number)}, rank};
}

}  // namespace hccl_diag::collectives
