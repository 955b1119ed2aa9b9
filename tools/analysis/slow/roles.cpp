#include "analysis/slow/roles.hpp"

#include <map>
#include <set>

#include "io/parallel.hpp"
#include "job/held_ranks.hpp"

namespace hccl_diag::collectives {
namespace {

/// Rarer calls, such as those of the start or of a checkpoint, do not make a role.
constexpr std::size_t rare_call_divisor = 400;

struct Habit {
  OpKind kind = OpKind::unknown;
  std::uint32_t comm_size = 0;
  /// In a part of the job, such as a pipeline: whether the peer comes after the rank. In a ring or a grid of all ranks,
  /// that would only mark the seam.
  bool upwards = false;

  auto operator<=>(const Habit&) const = default;
};

/// Each habit, once per peer.
using Signature = std::multiset<Habit>;

Signature signature_of(const Job& job, const RankRecord& rank) {
  std::map<std::pair<Habit, Rank>, std::size_t> counts;
  std::size_t total = 0;
  for (const Membership& member : rank.memberships) {
    const Communicator& comm = job.communicator(member);
    std::map<std::pair<OpKind, Rank>, std::size_t> by_peer;
    for (const Call& call : member.collectives) ++by_peer[{rank.shape_of(call).kind, no_rank}];
    for (const Call& call : member.point_to_point) ++by_peer[{rank.shape_of(call).kind, rank.shape_of(call).peer}];
    for (const auto& [key, count] : by_peer) {
      const auto [kind, peer] = key;
      const bool upwards = peer != no_rank && peer > member.rank && comm.size() < job.world_size;
      counts[{{kind, comm.size(), upwards}, comm.global_rank(peer)}] += count;
      total += count;
    }
  }
  Signature signature;
  for (const auto& [key, count] : counts) {
    if (count > total / rare_call_divisor) signature.insert(key.first);
  }
  return signature;
}

}  // namespace

std::vector<PeerGroup> group_by_role(const Job& job) {
  std::vector<Signature> signatures(job.ranks.size());
  parallel_for(job.ranks.size(), [&](std::size_t place) { signatures[place] = signature_of(job, job.ranks[place]); });
  share(job, signatures);
  std::map<Signature, std::vector<std::size_t>> roles;
  PeerGroup loners;
  for (std::size_t place = 0; place < signatures.size(); ++place) {
    roles[std::move(signatures[place])].push_back(place);
    loners.peers.push_back(place);
  }
  std::vector<PeerGroup> groups;
  for (const auto& [signature, places] : roles) {
    if (places.size() > 1) {
      groups.push_back({places, places});
    } else {
      loners.judged.push_back(places[0]);
    }
  }
  if (!loners.judged.empty()) groups.push_back(std::move(loners));
  return groups;
}

}  // namespace hccl_diag::collectives
