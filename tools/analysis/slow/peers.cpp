#include "analysis/slow/peers.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/parallel.hpp"
#include "job/disjoint_sets.hpp"

namespace hccl_diag::collectives {
namespace {

/// Calls that are rarer than one in so many, such as those of the start or of a checkpoint, do not set a rank apart.
constexpr std::size_t rare_call_divisor = 400;

/// Calls of one kind that a rank makes regularly.
struct RegularCall {
  OpKind kind = OpKind::unknown;
  CommIndex comm = 0;
  Rank peer = no_rank;  ///< A global rank.

  auto operator<=>(const RegularCall&) const = default;
};

std::vector<RegularCall> regular_calls_of(const Job& job, const RankRecord& rank) {
  std::map<RegularCall, std::size_t> counts;
  std::size_t total = 0;
  std::vector<std::size_t> by_shape(rank.shapes.size());
  for (const Membership& member : rank.memberships) {
    const Communicator& comm = job.communicator(member);
    for (const std::vector<Call>* calls : {&member.collectives, &member.point_to_point}) {
      for (const Call& call : *calls) ++by_shape[call.shape];
      for (const Call& call : *calls) {
        if (by_shape[call.shape] == 0) continue;
        const Shape& shape = rank.shape_of(call);
        const bool has_one_peer = calls == &member.point_to_point && comm.size() == 2 && member.rank < 2;
        counts[{shape.kind, member.comm, comm.global_rank(has_one_peer ? 1 - member.rank : shape.peer)}] +=
            std::exchange(by_shape[call.shape], 0);
      }
      total += calls->size();
    }
  }
  std::vector<RegularCall> regulars;
  for (const auto& [regular, count] : counts) {
    if (count > total / rare_call_divisor) regulars.push_back(regular);
  }
  return regulars;
}

/// Ranks that exchange messages form a pipeline if they are a chain, or if the job has several such sets. A single
/// ring, grid or star is no pipeline.
void find_stages(const Job& job, const std::vector<std::vector<RegularCall>>& regulars, Peers& peers) {
  const std::size_t count = job.ranks.size();
  DisjointSets linked(count + job.communicators.size());
  std::size_t chain_ends = 0;
  bool branches = false;
  std::vector<bool> sends(count);
  for (std::size_t index = 0; index < count; ++index) {
    std::set<Rank> neighbours;
    for (const RegularCall& regular : regulars[index]) {
      if (!is_point_to_point(regular.kind)) continue;
      sends[index] = true;
      neighbours.insert(regular.peer);
      const RankRecord* peer = job.find_rank(regular.peer);
      if (peer != nullptr || regular.peer == no_rank)
        linked.join(index, peer != nullptr ? job.index_of(*peer) : count + regular.comm);
    }
    chain_ends += neighbours.size() == 1 ? 1 : 0;
    branches = branches || neighbours.size() > 2;
  }
  std::map<std::size_t, std::pair<std::uint32_t, std::uint32_t>> pipelines;  // Each has its number and its length.
  for (std::size_t index = 0; index < count; ++index) {
    const auto number = static_cast<std::uint32_t>(pipelines.size());
    auto& [pipeline, length] = pipelines.try_emplace(linked.find(index), number, 0).first->second;
    peers.pipeline.push_back(pipeline);
    peers.stage.push_back(length++);
  }
  const bool all_send = std::ranges::count(sends, false) == 0;
  if (!all_send || branches || (pipelines.size() == 1 && chain_ends == 0)) peers = {};
}

}  // namespace

Peers find_peers(const Job& job) {
  std::vector<std::vector<RegularCall>> regulars(job.ranks.size());
  parallel_for(regulars.size(), [&](std::size_t index) { regulars[index] = regular_calls_of(job, job.ranks[index]); });
  Peers peers;
  find_stages(job, regulars, peers);

  // The kind of each route, its communicator's size and, in a pipeline, whether it leads to a later stage.
  using Role = std::multiset<std::tuple<OpKind, std::uint32_t, bool>>;
  std::map<Role, std::map<std::uint32_t, std::vector<std::size_t>>> by_role_and_stage;
  for (std::size_t index = 0; index < regulars.size(); ++index) {
    Role role;
    for (const RegularCall& regular : regulars[index]) {
      const bool leads_on = peers.has_stages() && regular.peer != no_rank && regular.peer > job.ranks[index].rank;
      role.emplace(regular.kind, job.communicators[regular.comm].size(), leads_on);
    }
    by_role_and_stage[role][peers.has_stages() ? peers.stage[index] : 0].push_back(index);
  }
  for (auto& [role, stages] : by_role_and_stage) {
    std::vector<std::size_t> single_rank_stages;
    for (auto& [stage, ranks] : stages) {
      ranks.size() == 1 ? single_rank_stages.push_back(ranks[0]) : peers.groups.push_back(std::move(ranks));
    }
    std::ranges::sort(single_rank_stages);
    if (!single_rank_stages.empty()) peers.groups.push_back(std::move(single_rank_stages));
  }
  return peers;
}

}  // namespace hccl_diag::collectives
