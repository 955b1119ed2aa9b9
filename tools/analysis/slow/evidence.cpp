#include "analysis/slow/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/slow/what_if.hpp"
#include "io/parallel.hpp"
#include "job/merge.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_stragglers_explained = 64;
constexpr std::size_t most_ranks_asked_about_crowding = 4;
constexpr std::size_t most_bins = 256;

/// A rank with one communicator and no messages cannot have been held up in another op.
bool can_wait_elsewhere(const RankRecord& rank) {
  const auto has_collectives = [](const Membership& member) { return !member.collectives.empty(); };
  const auto has_messages = [](const Membership& member) { return !member.point_to_point.empty(); };
  return std::ranges::count_if(rank.memberships, has_collectives) > 1 ||
         std::ranges::any_of(rank.memberships, has_messages);
}

/// Whether some rank's collectives have no counterpart on any other member, although one was read. Whom the rank waited
/// for in them is then unknown.
bool has_unmatched_collectives(const Job& job) {
  const std::vector<std::vector<Participant>> participants = participants_by_communicator(job);
  return std::ranges::any_of(participants, [&](const std::vector<Participant>& of_one) {
    if (of_one.size() != 1 || of_one[0].membership->progress.collectives == 0) return false;
    const Communicator& comm = job.communicator(*of_one[0].membership);
    const auto was_read = [&](Rank rank) { return job.find_rank(rank) != nullptr; };
    return comm.role == CommRole::ordinary && std::ranges::count_if(comm.members, was_read) > 1;
  });
}

bool ends_inside_op(const RankRecord& rank) {
  return std::ranges::any_of(rank.memberships, [](const Membership& member) {
    return !member.collectives.empty() && member.collectives.back().state == CallState::open;
  });
}

class EvidenceGatherer {
 public:
  EvidenceGatherer(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits)
      : job_(graph.job()),
        graph_(graph),
        clocks_(clocks),
        splits_(splits),
        peers_(find_peers(job_)),
        times_(job_.ranks.size()) {
    parallel_for(times_.size(), [&](std::size_t index) { times_[index] = splits_.times_of(job_.ranks[index]); });
  }

  SlowEvidence gather() && {
    Timelines timelines = build_timelines(graph_, clocks_, splits_);
    const std::size_t sync_point_count = timelines.sync_point_count;
    const Time origin = timelines.origin;
    SlowEvidence evidence{.basis = timelines.basis,
                          .clocks = clocks_.describe(),
                          .clock_error = clocks_.error_bound(),
                          .ends_inside_op = std::ranges::any_of(job_.ranks, ends_inside_op),
                          .has_unmatched_calls = has_unmatched_collectives(job_),
                          .links = examine_links(graph_, splits_, timelines.basis),
                          .ops = tally_op_costs(job_, splits_),
                          .steps = find_steps(job_, clocks_),
                          .counters = total_counters(job_)};
    Comparison comparison = compare_with_peers(job_, peers_, std::move(timelines));
    Outliers outliers = find_outliers(job_, peers_, comparison, evidence.basis, times_);
    explain(outliers.slow);
    if (evidence.basis != TakenAt::launch && !comparison.cuts.empty()) {
      const WhatIf what_if(graph_, peers_, comparison, sync_point_count);
      evidence.replay_deviation =
          std::abs(what_if.recorded() - static_cast<double>(elapsed(origin, comparison.cuts.back())));
      what_if.price(outliers.slow);
      for (SlowLink& link : evidence.links.slow) link.cost = what_if.gain_of(link);
      evidence.imbalances = {what_if.heavy_stages(), what_if.uneven_work(outliers), what_if.sharing_gain(outliers),
                             what_if.balancing_gain(), crowding()};
    }
    for (SlowLink& link : evidence.links.slow) link.added_by_op = {};
    evidence.stragglers = std::move(outliers.slow);
    add_ranks(comparison, evidence);
    return evidence;
  }

 private:
  void explain(std::vector<Straggler>& stragglers) const {
    std::set<std::size_t> slow;
    for (const Straggler& straggler : stragglers) slow.insert(job_.index_of(*job_.find_rank(straggler.rank)));
    std::size_t explained = 0;
    for (Straggler& straggler : stragglers) {
      if (straggler.where == Where::card || explained == most_stragglers_explained) continue;
      const std::size_t index = job_.index_of(*job_.find_rank(straggler.rank));
      std::vector<std::size_t> punctual = *std::ranges::find_if(
          peers_.groups,
          [&](const std::vector<std::size_t>& group) { return std::ranges::binary_search(group, index); });
      if (punctual.size() == 1) punctual = {index == 0 ? job_.ranks.size() - 1 : 0};
      std::erase_if(punctual, [&](std::size_t peer) { return slow.contains(peer); });
      straggler.cause = diagnose(job_, clocks_, splits_, {index, punctual, straggler.period, straggler.excess});
      explained += straggler.cause.is_crowding() ? 0 : 1;
      std::vector<RankPeriod> others;
      others.reserve(punctual.size());
      for (const std::size_t peer : punctual) others.push_back(by_own_clock(peer, straggler.period));
      straggler.in_python = find_excess_time(by_own_clock(index, straggler.period), others, straggler.excess);
    }
  }

  RankPeriod by_own_clock(std::size_t index, const Period& period) const {
    // The difference wraps if the rank's clock is ahead, and wraps back.
    const Time offset = clocks_.to_job(index, period.begin) - period.begin;
    return {&job_.ranks[index], {period.begin - offset, period.end - offset}};
  }

  double crowding() const {
    const std::size_t asked = std::min(job_.ranks.size(), most_ranks_asked_about_crowding);
    std::vector<double> lost;
    for (std::size_t nth = 0; nth < asked; ++nth) {
      const std::size_t index = nth * job_.ranks.size() / asked;
      const RankRecord& rank = job_.ranks[index];
      double& queued = lost.emplace_back();
      if (rank.samples.threads.empty()) continue;
      const GapUsage usage =
          usage_in_gaps(host_gaps(job_, index, clocks_, splits_, Period::always()), usage_by_thread(rank));
      for (const GapClass& gaps : usage.classes) queued += gaps.usage.run_queue;
    }
    return median(std::move(lost));
  }

  void add_ranks(Comparison& comparison, SlowEvidence& evidence) const {
    evidence.span = comparison.span();
    for (std::size_t cut = 1; cut < comparison.cuts.size(); ++cut)
      evidence.bins.push_back({comparison.cuts[cut - 1], comparison.cuts[cut]});
    evidence.ranks.resize(job_.ranks.size());
    for (const std::vector<std::size_t>& group : peers_.groups) {
      std::vector<double> lateness(group.size());
      std::ranges::transform(group, lateness.begin(), [&](std::size_t index) { return times_[index].lateness; });
      const double usual = median(std::move(lateness));
      for (const std::size_t index : group) {
        RankExcess& excess = comparison.ranks[index];
        const auto known_bins = std::ranges::count_if(excess.by_bin, [](float value) { return !std::isnan(value); });
        if (known_bins != 0 && job_.ranks.size() > 1) {
          evidence.known +=
              std::max(0.0, evidence.span * known_bins / evidence.bins.size() - excess.unknown) / job_.ranks.size();
        }
        evidence.ranks[index] = {
            .rank = job_.ranks[index].rank,
            .times = times_[index],
            .excess = std::move(excess.by_bin),
            .passed_on = can_wait_elsewhere(job_.ranks[index]) ? times_[index].lateness - usual : 0,
            .stage = peers_.has_stages() ? peers_.stage[index] : 0,
            .pipeline = peers_.has_stages() ? peers_.pipeline[index] : 0};
      }
    }
  }

  const Job& job_;
  const ExecutionGraph& graph_;
  const Clocks& clocks_;
  const Splits& splits_;
  Peers peers_;
  std::vector<RankTimes> times_;
};

/// Joins neighbours, so that a long job has no more bins than a short one.
void halve_bins(SlowEvidence& evidence) {
  const auto halve = [](auto& values, const auto& join) {
    for (std::size_t at = 0; at < values.size(); at += 2)
      values[at / 2] = at + 1 < values.size() ? join(values[at], values[at + 1]) : values[at];
    values.resize((values.size() + 1) / 2);
  };
  halve(evidence.bins, [](const Period& first, const Period& next) { return Period{first.begin, next.end}; });
  for (RankEvidence& rank : evidence.ranks) {
    halve(rank.excess, [](float first, float next) {
      return std::isnan(first) ? next : std::isnan(next) ? first : first + next;
    });
  }
}

/// Adds a later window. The window with the larger excess decides what kind of straggler it is.
void merge_straggler(Straggler& sum, Straggler later) {
  if (later.excess > sum.excess) std::swap(sum, later);
  sum.excess += later.excess;
  sum.cost += later.cost;
  sum.period.include(later.period);
  sum.once = sum.once && later.excess < (1 - major_part) * sum.excess;
}

void merge_link(SlowLink& sum, SlowLink later) {
  if (later.cost > sum.cost) std::swap(sum, later);
  sum.added += later.added;
  sum.cost += later.cost;
}

void merge_finding(Finding& sum, Finding later) {
  if (later.gain > sum.gain) std::swap(sum, later);
  sum.gain += later.gain;
}

}  // namespace

SlowEvidence gather_evidence(const ExecutionGraph& graph, const Clocks& clocks, const Splits& splits) {
  return EvidenceGatherer(graph, clocks, splits).gather();
}

SlowEvidence gather_evidence(const Job& job) {
  const ExecutionGraph graph(job);
  const Clocks clocks = align_clocks(job);
  return gather_evidence(graph, clocks, Splits(graph, clocks));
}

const RankEvidence& SlowEvidence::of(Rank rank) const {
  return *std::ranges::lower_bound(ranks, rank, {}, &RankEvidence::rank);
}

double SlowEvidence::excess_within(const RankEvidence& rank, const Period& period) const {
  double sum = NAN;
  for (auto bin = std::ranges::upper_bound(bins, period.begin, {}, &Period::end);
       bin != bins.end() && bin->begin < period.end; ++bin) {
    const float excess = rank.excess[bin - bins.begin()];
    if (std::isnan(excess) || bin->length() == 0) continue;
    sum =
        (std::isnan(sum) ? 0 : sum) + static_cast<double>(excess) * bin->intersection(period).length() / bin->length();
  }
  return sum;
}

void SlowEvidence::merge(SlowEvidence later) {
  if (later.span > span) std::tie(basis, clocks) = std::pair(later.basis, later.clocks);
  if (later.span > 0)
    clock_error = span == 0                          ? later.clock_error
                  : clock_error && later.clock_error ? std::max(clock_error, later.clock_error)
                                                     : std::nullopt;
  span += later.span;
  known += later.known;
  replay_deviation += later.replay_deviation;
  ends_inside_op = later.ends_inside_op;
  has_unmatched_calls = has_unmatched_calls || later.has_unmatched_calls;

  for (RankEvidence& rank : later.ranks) rank.excess.insert(rank.excess.begin(), bins.size(), NAN);
  merge_by_key(ranks, std::move(later.ranks), &RankEvidence::rank, [&](RankEvidence& sum, const RankEvidence& next) {
    sum.times.merge(next.times);
    sum.passed_on += next.passed_on;
    sum.excess.insert(sum.excess.end(), next.excess.begin() + std::ssize(bins), next.excess.end());
  });
  bins.insert(bins.end(), later.bins.begin(), later.bins.end());
  for (RankEvidence& rank : ranks) rank.excess.resize(bins.size(), NAN);
  if (bins.size() > most_bins) halve_bins(*this);

  merge_by_key(stragglers, std::move(later.stragglers), &Straggler::rank, merge_straggler);
  merge_by_key(links.slow, std::move(later.links.slow), &SlowLink::route, merge_link);
  for (const auto& [route, traffic] : later.links.traffic) links.traffic[route].merge(traffic);
  merge_finding(imbalances.stages, std::move(later.imbalances.stages));
  merge_finding(imbalances.uneven_work, std::move(later.imbalances.uneven_work));
  for (const auto sum : {&Imbalances::sharing_gain, &Imbalances::balancing_gain, &Imbalances::crowding}) {
    imbalances.*sum += later.imbalances.*sum;
  }
  for (const auto& [key, series] : later.ops) ops[key].merge(series);
  steps.merge(later.steps);
  merge_by_key(counters, std::move(later.counters), &CounterTotals::rank, std::mem_fn(&CounterTotals::merge));
}

}  // namespace hccl_diag::collectives
