#include "analysis/slow/slow.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/slow/crowding.hpp"
#include "analysis/slow/culprit_causes.hpp"
#include "job/held_ranks.hpp"
#include "job/timing/quantile.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr double least_known_share = 0.5;
constexpr double least_imbalance = 1.2;
/// A victim's lateness is at least this part of the worst culprit's cost, and a cause of a slowdown this part of it.
constexpr double notable_part = 0.25;

double known_share_of(const RoundTable& excess, const Rounds& rounds) {
  double known = 0;
  for (const std::vector<double>& row : excess) {
    for (std::size_t round = 0; round < row.size(); ++round) known += std::isnan(row[round]) ? 0 : rounds.length(round);
  }
  return known == 0 ? 0 : known / (excess.size() * rounds.length(rounds.all()));
}

template <class ValueOf>
std::vector<double> values_of(const std::vector<std::size_t>& places, ValueOf value_of) {
  std::vector<double> values(places.size());
  std::ranges::transform(places, values.begin(), value_of);
  return values;
}

/// Rounds begin when the last rank makes its first call. Ranks start at different times, so being late for that call
/// accuses nobody; but for a culprit it is one more delay, up to the size of its longest.
void add_lateness_at_start(const Job& job, SlowAnalysis& slow) {
  std::vector<Straggler>& culprits = slow.stragglers.culprits;
  if (culprits.empty() || job.window != Period::always()) return;
  std::vector<Time> starts;
  for (std::size_t place = 0; place < job.ranks.size(); ++place)
    starts.push_back(active_period(job, place, slow.clocks).begin);
  share(job, starts);
  std::vector<Time> sorted = starts;
  const Time on_time = nth_smallest(sorted, sorted.size() - 1 - std::min(culprits.size(), sorted.size() - 1));
  for (Straggler& culprit : culprits) {
    if (culprit.once || job.ranks[culprit.place].lacks_beginning || starts[culprit.place] <= on_time) continue;
    double longest = 0;
    for (const double excess : slow.stragglers.excess[culprit.place]) longest = std::fmax(longest, excess);
    culprit.cost += std::min(longest, static_cast<double>(starts[culprit.place] - on_time));
  }
  std::ranges::stable_sort(culprits, std::greater(), &Straggler::cost);
}

/// With one communicator and no messages, there is nowhere else to be held up.
bool can_wait_elsewhere(const RankRecord& rank) {
  const auto has_collectives = [](const Membership& member) { return !member.collectives.empty(); };
  const auto has_messages = [](const Membership& member) { return !member.point_to_point.empty(); };
  return std::ranges::count_if(rank.memberships, has_collectives) > 1 ||
         std::ranges::any_of(rank.memberships, has_messages);
}

std::vector<Rank> find_victims(const Job& job, const SlowAnalysis& slow, const std::vector<PeerGroup>& groups) {
  const std::vector<Straggler>& culprits = slow.stragglers.culprits;
  if (culprits.empty() || slow.from_launch_gaps) return {};
  const std::vector<bool> waits_elsewhere = ask_holders(job, can_wait_elsewhere);
  std::vector<Rank> victims;
  for (const PeerGroup& group : groups) {
    const double usual = median(values_of(group.peers, [&](std::size_t place) { return slow.lateness[place]; }));
    for (const std::size_t place : group.judged) {
      if (slow.cost_of(place) == 0 && waits_elsewhere[place] &&
          slow.lateness[place] - usual > notable_part * culprits[0].cost) {
        victims.push_back(job.ranks[place].rank);
      }
    }
  }
  std::ranges::sort(victims);
  return victims;
}

std::optional<Imbalance> find_imbalance(const Job& job, const SlowAnalysis& slow,
                                        const std::vector<PeerGroup>& groups) {
  const auto own_time = [&](std::size_t place) { return slow.times[place].own; };
  std::optional<Imbalance> worst;
  for (const PeerGroup& group : groups) {
    if (group.peers.size() == job.ranks.size()) continue;
    std::vector<std::size_t> others;
    for (std::size_t place = 0; place < job.ranks.size(); ++place) {
      if (!std::ranges::binary_search(group.peers, place)) others.push_back(place);
    }
    std::vector<double> others_time = values_of(others, own_time);
    const double usual = nth_smallest(others_time, others_time.size() / 2);
    const double ratio = median(values_of(group.peers, own_time)) / usual;
    if (usual <= 0 || ratio < (worst ? worst->ratio : least_imbalance)) continue;
    worst = {.ratio = ratio};
    for (const std::size_t place : group.peers) worst->ranks.push_back(job.ranks[place].rank);
  }
  return worst;
}

/// A rank that was just as slow before is not why the steps got longer.
std::vector<Rank> find_slowdown_culprits(const Job& job, const SlowAnalysis& slow) {
  if (!slow.slowdown) return {};
  const std::vector<StepTime>& steps = slow.steps.times;
  const auto excess_per_step = [&](std::size_t place, std::size_t first, std::size_t last) {
    const RoundRange range = slow.rounds.overlapping({steps[first].period.begin, steps[last].period.end});
    return sum_over(slow.stragglers.excess[place], range) / (last - first + 1);
  };
  const Slowdown& slowdown = *slow.slowdown;
  std::vector<Rank> ranks;
  for (const Straggler& culprit : slow.stragglers.culprits) {
    const double added = excess_per_step(culprit.place, slowdown.first, slowdown.last) -
                         excess_per_step(culprit.place, 0, slowdown.first - 1);
    if (added > notable_part * (slowdown.during - slowdown.before)) ranks.push_back(job.ranks[culprit.place].rank);
  }
  return ranks;
}

SlowVerdict verdict_of(const Job& job, const SlowAnalysis& slow) {
  const double rank_cost = slow.stragglers.culprits.empty() ? 0 : slow.stragglers.culprits[0].cost;
  const double link_cost = slow.links.slow.empty() ? 0 : slow.links.slow[0].cost;
  if (rank_cost > 0 || link_cost > 0) return rank_cost >= link_cost ? SlowVerdict::straggler : SlowVerdict::slow_link;
  if (!job.missing_ranks.empty() || job.ranks.size() < job.world_size || slow.known_share < least_known_share)
    return SlowVerdict::unknown;
  return slow.slowdown ? SlowVerdict::slowdown : SlowVerdict::healthy;
}

}  // namespace

std::string_view name_of(SlowVerdict verdict) {
  constexpr std::array names = {"straggler", "slow_link", "slowdown", "healthy", "unknown"};
  return names.at(static_cast<std::size_t>(verdict));
}

double SlowAnalysis::cost_of(std::size_t place) const {
  const auto culprit = std::ranges::find(stragglers.culprits, place, &Straggler::place);
  return culprit == stragglers.culprits.end() ? 0 : culprit->cost;
}

SlowAnalysis analyse_slowness(const Job& job) {
  SlowAnalysis slow{.clocks = align_clocks(job)};
  const Splits splits(job, slow.clocks);
  const std::vector<PeerGroup> groups = group_by_role(job);
  slow.rounds = cut_into_rounds(job, slow.clocks);
  slow.from_launch_gaps = !calls_block(job, splits);

  Work work = slow.from_launch_gaps ? measure_launch_gaps(job, slow.clocks, splits, slow.rounds, groups)
                                    : measure_own_time(job, slow.clocks, splits, slow.rounds);
  slow.stragglers = find_stragglers(work, slow.rounds, groups, job.timing);
  add_lateness_at_start(job, slow);
  slow.known_share = known_share_of(slow.stragglers.excess, slow.rounds);
  slow.times = std::move(work.ranks);
  for (const RankRecord& rank : job.ranks) {
    double& lateness = slow.lateness.emplace_back();
    for (const Membership& member : rank.memberships) lateness += splits.of(rank, member).lateness;
  }
  share(job, slow.lateness);
  slow.causes = diagnose_culprits(job, slow, splits, groups);
  excuse_crowded_ranks(job, slow);
  slow.victims = find_victims(job, slow, groups);
  slow.imbalance = find_imbalance(job, slow, groups);
  slow.links = examine_links(job, splits);
  excuse_crowded_links(job, slow.links.slow);
  slow.ops = tally_op_costs(job, splits);

  slow.steps = find_steps(job, slow.clocks);
  slow.slowdown = find_slowdown(slow.steps);
  slow.slowdown_culprits = find_slowdown_culprits(job, slow);
  slow.verdict = verdict_of(job, slow);
  return slow;
}

}  // namespace hccl_diag::collectives
