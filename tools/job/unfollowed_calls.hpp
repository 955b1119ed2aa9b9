// What the edges of the execution graph tell about calls that nobody followed to their end. Such a call has ended if
// its stream, or another member's, got past it. It cannot have ended if a member never launched its op, nor can what
// follows it on its stream, nor the other members' calls in those ops.
#pragma once

#include <cstdint>
#include <vector>

#include "job/graph.hpp"

namespace hccl_diag::collectives {

class UnfollowedCalls {
 public:
  /// The graph must outlive it.
  explicit UnfollowedCalls(const ExecutionGraph& graph);

  /// Whether the call is unfollowed, and cannot have ended.
  bool is_blocked(const RankCall& call) const { return state_of(call) == State::blocked; }
  /// Whether the call is unfollowed, and nothing shows that it has ended.
  bool may_be_running(const RankCall& call) const { return state_of(call) != State::settled; }

 private:
  enum class State : std::uint8_t { settled, unknown, blocked };

  State state_of(const RankCall& call) const { return states_[graph_.index_of(call)]; }
  void collect(const RankRecord& rank);
  void settle_ops_that_a_member_passed();
  void block_from(std::vector<RankCall> calls);

  const ExecutionGraph& graph_;
  std::vector<State> states_;  ///< Indexed by `ExecutionGraph::index_of`.
  /// The calls that their own stream has not passed, sorted by rank, stream and launch.
  std::vector<RankCall> calls_;
  std::vector<std::uint32_t> positions_;  ///< Maps the graph's index of a call to its index in `calls_`.
};

}  // namespace hccl_diag::collectives
