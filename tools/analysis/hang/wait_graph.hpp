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
#include "analysis/hang/standing.hpp"

namespace hccl_diag::collectives::hang {

struct Blocker {
  RankCall call;              ///< Of one of the ranks that are in it.
  std::vector<Rank> waiting;  ///< Those that it holds up for certain.
  std::vector<Rank> awaited;
  bool all_entered = false;        ///< Then `awaited` are those that have not finished it.
  bool is_done_elsewhere = false;  ///< Another rank has finished it, which took every rank's part.
};

/// A rank's node is its global rank. The ops' nodes follow.
class WaitGraph {
 public:
  /// The arguments must outlive it.
  WaitGraph(const Roster& roster, std::span<const Standing> standings);

  /// With the calls that hold ranks up.
  const Digraph& certain() const { return certain_; }
  /// With their other unfinished calls too.
  const Digraph& possible() const { return possible_; }

  bool is_rank(Digraph::Node node) const { return node < standings_.size(); }
  const Blocker& blocker(Digraph::Node node) const { return blockers_[node - standings_.size()]; }

  /// Whether its device has left an op unfinished that others have finished. It then waits for nobody.
  bool is_behind(Rank rank) const { return behind_.contains(rank); }
  /// The call that shows it.
  const RankCall& call_behind(Rank rank) const { return behind_.at(rank); }

 private:
  void add_rank(Rank rank);
  Digraph::Node node_of(const RankCall& call);
  Blocker collective_blocker(const RankCall& call) const;
  Blocker message_blocker(const RankCall& call) const;
  std::vector<Rank> possible_senders(const RankCall& call) const;
  std::vector<Rank> unseen_members(const Communicator& comm) const;

  const Roster& roster_;
  std::span<const Standing> standings_;
  std::vector<Blocker> blockers_;
  std::map<std::pair<CommIndex, std::uint64_t>, Digraph::Node> collective_nodes_;
  std::map<Rank, RankCall> behind_;
  Digraph certain_;
  Digraph possible_;
};

}  // namespace hccl_diag::collectives::hang
