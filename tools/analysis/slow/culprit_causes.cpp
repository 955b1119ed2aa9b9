#include "analysis/slow/culprit_causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/slow/slow_output.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_culprits_examined = 64;
constexpr std::size_t most_causes_described = 3;

std::vector<std::size_t> punctual_peers_of(std::size_t place, const std::vector<Straggler>& culprits,
                                           const std::vector<PeerGroup>& groups) {
  std::vector<std::size_t> peers;
  for (const PeerGroup& group : groups) {
    if (std::ranges::count(group.judged, place) != 0) peers = group.peers;
  }
  std::erase_if(peers, [&](std::size_t peer) { return std::ranges::count(culprits, peer, &Straggler::place) != 0; });
  return peers;
}

}  // namespace

std::vector<Diagnosis> diagnose_culprits(const Job& job, const SlowAnalysis& slow, const Splits& splits,
                                         const std::vector<PeerGroup>& groups) {
  const std::vector<Straggler>& culprits = slow.stragglers.culprits;
  std::vector<Diagnosis> causes(culprits.size());
  std::size_t unexcused = 0;
  for (std::size_t index = 0; index < culprits.size() && unexcused < most_culprits_examined; ++index) {
    const Straggler& culprit = culprits[index];
    const std::vector<std::size_t> peers = punctual_peers_of(culprit.place, culprits, groups);
    causes[index] =
        diagnose(job, slow.clocks, splits, {culprit.place, peers, slow.rounds.period(culprit.rounds), culprit.cost});
    unexcused += causes[index].is_crowding() ? 0 : 1;
  }
  return causes;
}

std::vector<std::string> describe_causes(const SlowAnalysis& slow, const Job& job) {
  if (std::ranges::none_of(slow.causes, &Diagnosis::has_samples)) {
    return {"The cause is unknown: the data has no samples of host counters, which `hccl-diag record` takes."};
  }
  std::vector<std::string> sentences;
  std::map<Cause, std::vector<Rank>> rest;
  for (std::size_t index = 0; index < slow.causes.size(); ++index) {
    const Rank rank = job.ranks[slow.stragglers.culprits[index].place].rank;
    if (index < most_causes_described) {
      sentences.push_back(fmt::format("Rank {} {}", rank, slow.causes[index].describe()));
    } else {
      rest[slow.causes[index].cause].push_back(rank);
    }
  }
  for (const auto& [cause, ranks] : rest) {
    sentences.push_back(fmt::format("The cause for {}: {}.", format_ranks(ranks), name_of(cause)));
  }
  return sentences;
}

void write_cause(JsonWriter& json, const Diagnosis& diagnosis) {
  const Usage& extra = diagnosis.extra;
  json.member("cause", name_of(diagnosis.cause)).key("extra");
  if (extra.time() <= 0) return void(json.null());
  json.begin_object().member("cpu_ms", json_ms(extra.cpu)).member("run_queue_ms", json_ms(extra.run_queue));
  json.member("blocked_ms", json_ms(extra.blocked)).member("minor_faults", std::llround(extra.minor_faults));
  json.member("major_faults", std::llround(extra.major_faults)).end_object();
}

}  // namespace hccl_diag::collectives
