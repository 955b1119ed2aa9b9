// Who waits for whom. A rank points to the ops that hold it up, and an op to the ranks that it needs:
//
//   rank 0 --.                 .--> rank 2 --> Receive #7 --> rank 3
//             >--> AllReduce #90
//   rank 1 --'                 '--> rank 3
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/hang/digraph.hpp"
#include "analysis/hang/rank_state.hpp"

namespace hccl_diag::collectives::hang {

struct UnfinishedOp {
  RankCall call;              ///< The call of one of the ranks that are in the op.
  std::vector<Rank> waiting;  ///< The ranks that it certainly holds up.
  std::vector<Rank> awaited;
  std::vector<Rank> not_launched;  ///< Those of `awaited` whose hosts have not made the call.
  /// Every member has entered the op, so `awaited` lists those that have not finished it.
  bool all_entered = false;
  bool is_guess = false;           ///< The data does not say whom it needs, so `awaited` are all that it may need.
  bool is_done_elsewhere = false;  ///< Other ranks have finished it, which took every rank's part.
};

/// A rank's node is its global rank. The ops' nodes follow.
class WaitGraph {
 public:
  /// The arguments must outlive it.
  WaitGraph(const ExecutionGraph& graph, std::span<const RankState> states);

  /// The graph of the calls that certainly hold their ranks up.
  const Digraph& certain() const { return certain_; }
  /// The same graph with the ranks' other unfinished calls added.
  const Digraph& possible() const { return possible_; }

  bool is_rank(Digraph::Node node) const { return node < states_.size(); }
  std::span<const UnfinishedOp> ops() const { return ops_; }
  const UnfinishedOp& op(Digraph::Node node) const { return ops_[node - states_.size()]; }

  /// A call that the rank's card has left unfinished though others have finished it. The rank then waits for nobody.
  RankCall left_behind_in(Rank rank) const { return behind_.contains(rank) ? behind_.at(rank) : RankCall{}; }

 private:
  void add_rank(Rank rank);
  Digraph::Node node_of(const RankCall& call);
  UnfinishedOp collective_op(const RankCall& call) const;
  UnfinishedOp message_op(const RankCall& call) const;

  const ExecutionGraph& graph_;
  std::span<const RankState> states_;
  std::vector<UnfinishedOp> ops_;
  std::map<const MatchedOp*, Digraph::Node> collective_nodes_;
  std::map<Rank, RankCall> behind_;
  Digraph certain_;
  Digraph possible_;
};

}  // namespace hccl_diag::collectives::hang
