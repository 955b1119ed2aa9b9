#include "analysis/slow/stragglers.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/counters/counter_totals.hpp"
#include "analysis/slow/significance.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// The values of a group's ranks, from which the lower median of all but one is found at once.
class OthersMedian {
 public:
  explicit OthersMedian(std::vector<double> values) : sorted_(std::move(values)) { std::ranges::sort(sorted_); }

  double without(double own) const {
    const std::size_t middle = (sorted_.size() - 2) / 2;
    return sorted_[own > sorted_[middle] ? middle : middle + 1];
  }

 private:
  std::vector<double> sorted_;
};

/// The variance that a rank's summed excess has by chance. Only the times at which it was the slower count, since the
/// others may be the mirror image of a straggler's.
double chance_variance(const RankExcess& rank) {
  double squares = 0;
  for (const float excess : rank.by_bin) squares += excess > 0 ? static_cast<double>(excess) * excess : 0;
  return std::max(squares, rank.largest.first * rank.largest.first + rank.largest.second * rank.largest.second);
}

/// Whether the launches of a rank's calls are known apart from their arrivals on its card.
bool shows_launches(const RankRecord& rank) {
  return std::ranges::any_of(rank.memberships, [](const Membership& member) {
    const auto differ = [](const Call& call) { return call.start() != call.begin; };
    return std::ranges::any_of(member.collectives, differ) || std::ranges::any_of(member.point_to_point, differ);
  });
}

class OutlierFinder {
 public:
  OutlierFinder(const Job& job, const Comparison& comparison, TakenAt basis, std::span<const RankTimes> times)
      : job_(job), comparison_(comparison), basis_(basis), times_(times) {
    if (basis != TakenAt::card) return;
    for (const CounterTotals& totals : total_counters(job)) {
      if (totals.usage.run_queue > 0) run_queue_[totals.rank] = totals.usage.run_queue;
    }
  }

  /// With `by_own_steps`, their excess is over their own other steps, and not over each other.
  void judge(std::vector<std::size_t> group, bool by_own_steps, Outliers& outliers) const {
    std::erase_if(group, [&](std::size_t index) { return comparison_.ranks[index].work == 0; });
    if (group.size() < 2) return;
    const auto median_by = [&](const auto& value_of) {
      std::vector<double> values(group.size());
      std::ranges::transform(group, values.begin(), value_of);
      return OthersMedian(std::move(values));
    };
    const auto total = [&](std::size_t index) { return known_sum(comparison_.ranks[index].by_bin); };
    const auto variance = [&](std::size_t index) { return chance_variance(comparison_.ranks[index]); };
    const auto overrun = [&](std::size_t index) { return times_[index].overrun; };
    const OthersMedian totals = median_by(total);
    const OthersMedian variances = median_by(variance);
    const OthersMedian overruns = median_by(overrun);
    const auto deviation = [&](std::size_t index) { return std::abs(total(index) - totals.without(total(index))); };
    const OthersMedian deviations = median_by(deviation);

    for (const std::size_t index : group) {
      const double usual = totals.without(total(index));
      // In a small group, two stragglers would be most of the scatter among the others.
      // Ranks with different work also catch very different shares of the delays that chance brings.
      const double scatter = by_own_steps ? usual : group.size() > 4 ? deviations.without(deviation(index)) : 0;
      const double noise =
          std::max({std::sqrt(variances.without(variance(index))), scatter,
                    basis_ == TakenAt::host ? noise_share_of_overrun * overruns.without(overrun(index)) : 0});
      if (std::optional<Straggler> slow = as_straggler(index, total(index) - std::max(0.0, usual), noise)) {
        outliers.slow.push_back(std::move(*slow));
      } else if (is_significant(-total(index), std::max(noise, host_precision.noise_share * comparison_.span()))) {
        outliers.fast.push_back(index);
      }
    }
  }

 private:
  /// A host's wait for its card lasts until the host has a core again, which is not the card's time.
  double late_wake_ups(std::size_t index) const {
    const auto queued = run_queue_.find(job_.ranks[index].rank);
    return queued == run_queue_.end() ? 0 : std::min(queued->second, comparison_.ranks[index].in_card_waits);
  }

  std::optional<Straggler> as_straggler(std::size_t index, double excess, double noise) const {
    const double certain = excess - late_wake_ups(index);
    if (!is_significant(certain, noise)) return std::nullopt;
    const RankExcess& rank = comparison_.ranks[index];
    Where where = basis_ == TakenAt::host ? Where::host : Where::unknown;
    if (basis_ == TakenAt::card && shows_launches(job_.ranks[index]))
      where = 2 * rank.on_host > certain ? Where::host : Where::card;
    const Precision& precision = precision_of(basis_, where);

    // It was slow in the stretch of time that holds most of its excess, beyond a tenth of its mean rate.
    const double allowance = excess / rank.by_bin.size() / 10;
    const Stretch stretch =
        maximum_subarray(rank.by_bin.size(), [&](std::size_t bin) { return rank.by_bin[bin] - allowance; });
    const Period period{comparison_.cuts[stretch.first], comparison_.cuts[stretch.last]};
    if (!is_significant(certain, precision.noise_share * period.length())) return std::nullopt;

    // Many short delays in a row are one stall too: another program had the core.
    const bool is_burst =
        16 * (stretch.last - stretch.first) <= rank.by_bin.size() && period.length() < 2 * host_precision.least_stall;
    const bool once = rank.largest.sum() > major_part * excess || (is_burst && stretch.sum > major_part * excess);
    return Straggler{.rank = job_.ranks[index].rank, .excess = excess, .period = period, .once = once, .where = where};
  }

  const Job& job_;
  const Comparison& comparison_;
  TakenAt basis_;
  std::span<const RankTimes> times_;
  std::map<Rank, double> run_queue_;
};

}  // namespace

const Precision& precision_of(TakenAt basis, Where where) {
  return basis == TakenAt::card && where != Where::host ? card_precision : host_precision;
}

double known_sum(std::span<const float> values) {
  double sum = 0;
  for (const float value : values) sum += std::isnan(value) ? 0 : value;
  return sum;
}

Outliers find_outliers(const Job& job, const Peers& peers, const Comparison& comparison, TakenAt basis,
                       std::span<const RankTimes> times) {
  const OutlierFinder finder(job, comparison, basis, times);
  Outliers outliers;
  // Ranks that were compared with their own other steps are each other's measure of noise.
  std::vector<std::size_t> without_peers;
  for (const std::vector<std::size_t>& group : peers.groups) {
    group.size() == 1 ? without_peers.push_back(group[0]) : finder.judge(group, false, outliers);
  }
  const std::size_t fast = outliers.fast.size();
  finder.judge(without_peers, true, outliers);
  outliers.fast.resize(fast);
  std::ranges::sort(outliers.slow, {}, [](const Straggler& one) { return std::pair(-one.excess, one.rank); });
  return outliers;
}

}  // namespace hccl_diag::collectives
