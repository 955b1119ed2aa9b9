#include "analysis/slow/slow.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/slow/stragglers.hpp"

namespace hccl_diag::collectives {
namespace {

void sort_stragglers(SlowAnalysis& slow) {
  // Waiting in an unmatched call may pass for work.
  if (slow.has_unmatched_calls) return;
  // Windows may have grouped ranks differently, so those that are late together get one cost here.
  std::ranges::sort(slow.stragglers, {},
                    [](const Straggler& one) { return std::tuple(-one.cost, -one.excess, one.rank); });
  std::map<Rank, const Straggler*> first_of_group;
  for (Straggler& straggler : slow.stragglers) {
    for (const Rank rank : straggler.together) first_of_group.try_emplace(rank, &straggler);
    if (const auto first = first_of_group.find(straggler.rank); first != first_of_group.end()) {
      std::tie(straggler.cost, straggler.together) = std::pair(first->second->cost, first->second->together);
    }
    const auto is_worth = [&](double gain) {
      return is_worth_naming(gain, slow.span, straggler.once, precision_of(slow.basis, straggler.where));
    };
    if (straggler.cause.is_crowding()) {
      slow.crowded_out.push_back(straggler.rank);
    } else if (slow.has_launch_times_only()) {
      if (is_worth(straggler.excess)) slow.suspects.push_back(straggler.rank);
    } else if (is_worth(straggler.cost)) {
      slow.culprits.push_back(straggler);
    } else if (is_worth(straggler.excess)) {
      slow.masked.push_back(straggler);
    } else if (straggler.once &&
               is_worth_naming(straggler.cost, slow.span, false, precision_of(slow.basis, straggler.where))) {
      slow.stalls.push_back(straggler);
    }
  }
  std::ranges::sort(slow.crowded_out);
}

/// Whether they are most of the ranks of one host, in a job that has others.
bool are_one_host(const std::vector<Rank>& ranks, const Job& job) {
  const std::string& host = job.find_rank(ranks[0])->host;
  const auto on_host = static_cast<std::size_t>(std::ranges::count(job.ranks, host, &RankRecord::host));
  return ranks.size() > 1 && !host.empty() && on_host < job.ranks.size() && 2 * ranks.size() > on_host &&
         std::ranges::all_of(ranks, [&](Rank rank) { return job.find_rank(rank)->host == host; });
}

void add_rank_findings(SlowAnalysis& slow, const Job& job) {
  std::map<std::vector<Rank>, Finding> by_group;
  for (const Straggler& culprit : slow.culprits) {
    Finding& finding = by_group[culprit.together];
    finding.ranks.insert(std::ranges::lower_bound(finding.ranks, culprit.rank), culprit.rank);
    finding.gain = culprit.cost;
  }
  for (auto& [group, finding] : by_group) {
    if (are_one_host(finding.ranks, job)) finding.kind = Finding::Kind::host;
    slow.findings.push_back(std::move(finding));
  }
}

void add_link_findings(SlowAnalysis& slow) {
  std::map<Rank, double> queued;
  for (const CounterTotals& totals : slow.counters) queued[totals.rank] = totals.usage.run_queue;
  std::erase_if(slow.links.slow, [&](const SlowLink& link) {
    // A host's time for a transfer includes any for which a crowded host kept its ranks off their cores.
    const bool is_crowding =
        slow.basis == TakenAt::host && link.route.link == Link::unknown &&
        std::ranges::all_of(link.ranks, [&](Rank rank) { return link.added < uneven_share_of_queue * queued[rank]; });
    return is_crowding || !is_worth_naming(link.added, slow.span, false, card_precision);
  });
  std::ranges::stable_sort(slow.links.slow, std::greater(), &SlowLink::cost);
  for (const SlowLink& link : slow.links.slow) {
    if (!is_worth_naming(link.cost, slow.span, false, card_precision)) continue;
    Finding& finding = slow.findings.emplace_back(Finding{Finding::Kind::link, link.ranks, link.cost});
    std::ranges::sort(finding.ranks);
  }
}

void add_imbalances(SlowAnalysis& slow) {
  const Imbalances& found = slow.imbalances;
  const double least =
      std::max(least_share_for_imbalance * slow.span, precision_of(slow.basis, Where::unknown).least_gain);
  const auto add_if = [&](const Finding& finding, double lost) {
    if (lost < least || finding.gain < least) return false;
    slow.is_crowded = slow.is_crowded || lost < found.crowding;
    if (lost >= found.crowding) slow.findings.push_back(finding);
    return lost >= found.crowding;
  };
  // One rank of a kind that has more work than the others may have been given more, or may be slow.
  if (add_if(found.stages, found.stages.gain) && found.stages.ranks.size() == 1)
    slow.suspects.push_back(found.stages.ranks[0]);
  // A few ranks with less to do show that the rest are slow only if sharing the work would win something too.
  const bool most_are_slow =
      !found.uneven_work.ranks.empty() && found.sharing_gain >= least_share_for_culprit * slow.span;
  add_if(found.uneven_work, most_are_slow ? found.uneven_work.gain : found.sharing_gain);
}

std::vector<Rank> find_victims(const SlowAnalysis& slow) {
  std::vector<Rank> victims;
  for (const RankEvidence& rank : slow.ranks) {
    if (slow.culprits.empty() || rank.passed_on <= (1 - major_part) * slow.culprits[0].cost) continue;
    if (std::ranges::count(slow.stragglers, rank.rank, &Straggler::rank) == 0) victims.push_back(rank.rank);
  }
  return victims;
}

/// A rank that was just as slow before is not why the steps got longer.
std::vector<Rank> find_slowdown_culprits(const SlowAnalysis& slow, const Slowdown& slowdown) {
  const std::vector<StepTime>& steps = slow.steps.times;
  const auto excess_per_step = [&](Rank rank, std::size_t first, std::size_t last) {
    return slow.excess_within(slow.of(rank), {steps[first].period.begin, steps[last].period.end}) / (last - first + 1);
  };
  std::vector<Rank> ranks;
  for (const Straggler& culprit : slow.culprits) {
    const double added = excess_per_step(culprit.rank, slowdown.first, slowdown.last) -
                         excess_per_step(culprit.rank, 0, slowdown.first - 1);
    if (added > (1 - major_part) * (slowdown.during - slowdown.before)) ranks.push_back(culprit.rank);
  }
  return ranks;
}

SlowVerdict verdict_of(const SlowAnalysis& slow, const Job& job) {
  for (const Finding& finding : slow.findings) {
    if (finding.kind == Finding::Kind::link) return SlowVerdict::slow_link;
    if (finding.kind == Finding::Kind::rank || finding.kind == Finding::Kind::host) return SlowVerdict::straggler;
  }
  if (job.ranks.size() < job.world_size || slow.known_share() < least_known_share || slow.has_unmatched_calls) {
    return SlowVerdict::unknown;
  }
  if (!slow.findings.empty()) return SlowVerdict::imbalance;
  if (slow.has_launch_times_only()) return SlowVerdict::unknown;
  if (slow.slowdown) return SlowVerdict::slowdown;
  return slow.replay_error() > largest_replay_error ? SlowVerdict::unknown : SlowVerdict::healthy;
}

}  // namespace

std::string_view name_of(SlowVerdict verdict) {
  constexpr std::array names = {"straggler", "slow_link", "imbalance", "slowdown", "healthy", "unknown"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Finding::Kind kind) {
  constexpr std::array names = {"rank", "host", "link", "stage", "uneven_work"};
  return names.at(static_cast<std::size_t>(kind));
}

double SlowAnalysis::balanced_speedup() const {
  return has_launch_times_only() || span <= imbalances.balancing_gain ? NAN : span / (span - imbalances.balancing_gain);
}

double SlowAnalysis::replay_error() const {
  return has_launch_times_only() || span == 0 ? NAN : replay_deviation / span;
}

double SlowAnalysis::excess_of(Rank rank) const { return known_sum(of(rank).excess); }

double SlowAnalysis::cost_of(Rank rank) const {
  const auto culprit = std::ranges::find(culprits, rank, &Straggler::rank);
  return culprit == culprits.end() ? 0 : culprit->cost;
}

SlowAnalysis conclude(SlowEvidence evidence, const Job& job) {
  SlowAnalysis slow{std::move(evidence)};
  sort_stragglers(slow);
  add_rank_findings(slow, job);
  add_link_findings(slow);
  // What a rank without data did shows as uneven work on those that waited for it.
  if (job.ranks.size() == job.world_size && !slow.has_unmatched_calls) add_imbalances(slow);
  std::ranges::stable_sort(slow.findings, std::greater(), &Finding::gain);
  std::erase_if(slow.suspects, [&](Rank rank) { return slow.cost_of(rank) != 0; });
  std::ranges::sort(slow.suspects);
  slow.victims = find_victims(slow);
  slow.slowdown = find_slowdown(slow.steps);
  if (slow.slowdown) slow.slowdown_culprits = find_slowdown_culprits(slow, *slow.slowdown);
  slow.verdict = verdict_of(slow, job);
  return slow;
}

}  // namespace hccl_diag::collectives
