#include "analysis/slow/stragglers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/slow/slack.hpp"
#include "analysis/slow/stretch.hpp"
#include "job/timing/quantile.hpp"

namespace hccl_diag::collectives {
namespace {

/// Programs have serial parts, such as reading their input, so a cost that lies in one or two stalls must weigh more.
constexpr double least_share_of_job_once = 0.1;
constexpr double share_in_stalls_for_once = 0.75;
/// A stretch that is shorter than both is one stall, however many calls it has: another program had the core.
constexpr double longest_burst_ns = 250e6;
constexpr double longest_burst_share = 0.05;
/// A culprit's worst stretch is this many times a punctual peer's. Its excess in that stretch is so many times the
/// scatter among the peers, and so many times what a punctual peer's noise would add up to by chance.
constexpr double least_ratio_to_peers = 3;
constexpr double least_ratio_to_scatter = 5;
constexpr double least_ratio_to_chance = 4;

/// The least excess that matters, mostly as shares of time.
struct Tolerance {
  double of_round;    ///< Up to this, a round does not count as slow.
  double of_stretch;  ///< Of the time in which the rank was slow.
  double of_job;
  double of_overrun;  ///< Of a typical peer's. A crowded host takes time from ranks outside calls as it does inside.
  double least_cost_ns;
  double least_cost_once_ns;  ///< For one or two stalls.

  bool is_exceeded_by(double cost, const Rounds& rounds, RoundRange when) const {
    return cost >= std::max({least_cost_ns, of_job * rounds.length(rounds.all()), of_stretch * rounds.length(when)});
  }
};
/// Processes that share a host's cores and caches differ by a few percent, and a few time slices, for no fault.
constexpr Tolerance host_tolerance{0.02, 0.03, 0.01, 0.15, 20e6, 100e6};
constexpr Tolerance device_tolerance{0.005, 0.0075, 0.005, 0, 1e6, 1e6};

void set_excess(const Work& work, const PeerGroup& group, RoundTable& excess) {
  const std::size_t round_count = work.by_round[group.peers[0]].size();
  for (const std::size_t place : group.peers) excess[place].assign(round_count, NAN);
  std::vector<double> known;
  for (std::size_t round = 0; round < round_count; ++round) {
    known.clear();
    for (const std::size_t place : group.peers) {
      if (!std::isnan(work.by_round[place][round])) known.push_back(work.by_round[place][round]);
    }
    if (known.size() < 2) continue;
    const double usual = punctual(known);
    for (const std::size_t place : group.peers) excess[place][round] = work.by_round[place][round] - usual;
  }
}

/// Compares the ranks of one group.
class PeerJudge {
 public:
  PeerJudge(const Work& work, const Rounds& rounds, const PeerGroup& group, const Tolerance& tolerance)
      : work_(work),
        rounds_(rounds),
        group_(group),
        tolerance_(tolerance),
        excess_(work.by_round.size()),
        worst_(work.by_round.size()) {
    set_excess(work, group, excess_);
    for (const std::size_t place : group.peers) {
      worst_[place] = heaviest_stretch(rounds.count(), [&](std::size_t round) {
        return excess_[place][round] - tolerance.of_round * rounds.length(round);
      });
    }
  }

  const std::vector<double>& excess(std::size_t place) const { return excess_[place]; }

  std::optional<Straggler> judge(std::size_t place) const {
    const RoundRange when{worst_[place].first, worst_[place].last};
    if (!tolerance_.is_exceeded_by(sum_over(excess_[place], when), rounds_, when)) return std::nullopt;
    const std::vector<double> peers_worst = of_others(place, [&](std::size_t peer) { return worst_[peer].sum; });
    if (worst_[place].sum < least_ratio_to_peers * median(peers_worst)) return std::nullopt;

    // Time that a rank makes up at other moments is noise, or a shift of phase, as between stages of a pipeline.
    const Lead in_stretch = lead_of(place, when);
    const Lead in_job = lead_of(place, rounds_.all());
    if (in_job.excess < in_stretch.excess / 2) return std::nullopt;
    if (in_stretch.excess < least_ratio_to_scatter * in_stretch.scatter) return std::nullopt;
    if (in_stretch.excess < least_ratio_to_chance * chance_excess(place)) return std::nullopt;

    const double overrun = median(of_others(place, [&](std::size_t peer) { return work_.ranks[peer].overrun; }));
    if (in_stretch.excess < tolerance_.of_overrun * overrun) return std::nullopt;

    TwoLargest rounds;
    for (const double excess : excess_[place]) rounds.add(excess);
    const double in_two_stalls = std::min(rounds.sum(), work_.ranks[place].two_longest);
    const double cost = std::max(in_stretch.excess, in_job.excess);
    const bool is_burst =
        rounds_.length(when) < std::min(longest_burst_ns, longest_burst_share * rounds_.length(rounds_.all()));
    return Straggler{place, cost, when, is_burst || in_two_stalls > share_in_stalls_for_once * cost};
  }

 private:
  struct Lead {
    double excess = 0;   ///< Over what noise gives a punctual peer too.
    double scatter = 0;  ///< Among the peers, if there are enough to tell.
  };

  /// Their lower median is one that a second straggler does not raise.
  template <class ValueOf>
  std::vector<double> of_others(std::size_t place, ValueOf value_of) const {
    std::vector<double> values;
    for (const std::size_t peer : group_.peers) {
      const bool has_data = std::ranges::any_of(excess_[peer], [](double value) { return !std::isnan(value); });
      if (peer != place && has_data) values.push_back(value_of(peer));
    }
    return values;
  }

  /// The standard deviation of a punctual peer's summed excess. It is that of the whole job, since the worst stretch
  /// was picked from all of it.
  double chance_excess(std::size_t place) const {
    return std::sqrt(median(of_others(place, [&](std::size_t peer) {
      double squares = 0;
      for (const double excess : excess_[peer]) squares += excess > 0 ? excess * excess : 0;
      return squares;
    })));
  }

  Lead lead_of(std::size_t place, RoundRange range) const {
    std::vector<double> others = of_others(place, [&](std::size_t peer) { return sum_over(excess_[peer], range); });
    const double usual = median(others);
    Lead lead{.excess = sum_over(excess_[place], range) - usual};
    for (double& other : others) other = std::abs(other - usual);
    if (others.size() >= 3) lead.scatter = median(std::move(others));
    return lead;
  }

  const Work& work_;
  const Rounds& rounds_;
  const PeerGroup& group_;
  const Tolerance& tolerance_;
  RoundTable excess_;           ///< Of the peers.
  std::vector<Stretch> worst_;  ///< Likewise.
};

/// A host library moves a message only while both ranks are in calls. Waiting for that is not always told from transfer
/// time, which the critical path does not follow.
double waiting_disguised_as_transfer(const Work& work, const PeerGroup& group, std::size_t place) {
  double most = 0;
  for (const std::size_t peer : group.peers)
    most = std::max(most, work.ranks[peer].transfer - work.ranks[place].transfer);
  return most;
}

/// A rank with slack costs only the time that the job's critical path spent on it, or on a straggler that hid it. Noise
/// alone takes the path past some of a straggler's delays, so slack means that it misses most of them.
void limit_to_critical_path(std::vector<Straggler>& suspects, const RoundTable& critical, const Rounds& rounds,
                            double disguised) {
  if (critical.empty()) return;
  double limit = 0;
  for (const Straggler& suspect : suspects) limit += sum_over(critical[suspect.place], rounds.all());
  for (Straggler& suspect : suspects) {
    if (limit + disguised < suspect.cost / 2) suspect.cost = limit;
  }
}

}  // namespace

Stragglers find_stragglers(const Work& work, const Rounds& rounds, const std::vector<PeerGroup>& groups,
                           Timing timing) {
  const Tolerance& tolerance = timing == Timing::device ? device_tolerance : host_tolerance;
  Stragglers result{.excess = RoundTable(work.by_round.size())};
  std::vector<Straggler> suspects;
  double disguised = 0;
  for (const PeerGroup& group : groups) {
    const PeerJudge judge(work, rounds, group, tolerance);
    for (const std::size_t place : group.judged) {
      result.excess[place] = judge.excess(place);
      std::optional<Straggler> suspect = judge.judge(place);
      if (!suspect) continue;
      // More than half may as well be peers that waited for it through messages. The critical path then decides.
      if (const double slack = slack_used(work, rounds, group, place); slack < suspect->cost / 2)
        suspect->cost -= slack;
      suspects.push_back(*suspect);
      if (timing != Timing::device) disguised = std::max(disguised, waiting_disguised_as_transfer(work, group, place));
    }
  }
  limit_to_critical_path(suspects, work.critical, rounds, disguised);
  std::ranges::sort(suspects, {}, [](const Straggler& suspect) { return std::pair(-suspect.cost, suspect.place); });
  const double least_cost_once =
      std::max(tolerance.least_cost_once_ns, least_share_of_job_once * rounds.length(rounds.all()));
  for (const Straggler& suspect : suspects) {
    if (!tolerance.is_exceeded_by(suspect.cost, rounds, suspect.rounds)) continue;
    const bool minor = suspect.once && suspect.cost < least_cost_once;
    (minor ? result.stalls : result.culprits).push_back(suspect);
  }
  return result;
}

}  // namespace hccl_diag::collectives
