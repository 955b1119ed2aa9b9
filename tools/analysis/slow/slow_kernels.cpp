#include "analysis/slow/slow_kernels.hpp"

#include <fmt/format.h>

#include <map>

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_examined_culprits = 3;
/// Three give a median that one odd rank does not move.
constexpr std::size_t peers_per_culprit = 3;
constexpr std::size_t most_slow_kernels = 10;

std::vector<Rank> sound_peers_of(Rank culprit, const SlowAnalysis& slow) {
  std::vector<Rank> peers;
  const std::uint32_t stage = slow.of(culprit).stage;
  for (const RankEvidence& other : slow.ranks) {
    const bool is_sound = std::ranges::count(slow.stragglers, other.rank, &Straggler::rank) == 0 &&
                          std::ranges::count(slow.culprits, other.rank, &Straggler::rank) == 0;
    if (is_sound && other.stage == stage) peers.push_back(other.rank);
    if (peers.size() == peers_per_culprit) break;
  }
  return peers;
}

}  // namespace

void add_slow_kernels(SlowAnalysis& slow, const JobSource& source, Selection selection) {
  if (!source.may_have_compute()) return;
  std::map<Straggler*, std::vector<Rank>> examined;
  std::string ranks;
  for (Straggler& culprit : slow.culprits) {
    if (culprit.where == Where::host || examined.size() == most_examined_culprits) continue;
    std::vector<Rank> peers = sound_peers_of(culprit.rank, slow);
    if (peers.empty()) continue;
    ranks += fmt::format(",{},{}", culprit.rank, fmt::join(peers, ","));
    examined[&culprit] = std::move(peers);
  }
  if (examined.empty()) return;
  selection.ranks = RankSet::parse(ranks.substr(1));
  selection.with_compute = true;
  const Job job = source.load(selection);
  for (const auto& [culprit, peers] : examined) {
    culprit->kernels = slower_kernels(job, culprit->rank, peers);
    culprit->kernels.resize(std::min(culprit->kernels.size(), most_slow_kernels));
  }
}

}  // namespace hccl_diag::collectives
