#include "analysis/stacks/excess_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/stacks/call_tree.hpp"
#include "analysis/stacks/stack_output.hpp"
#include "io/output/human.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

/// The median of this many is as good as that of all, and the work does not grow with the job.
constexpr std::size_t most_compared_peers = 7;
/// In standard deviations of the difference between two ranks' samples.
constexpr double least_sampling_significance = 3;
/// A stretch of fewer samples may have recurred in other steps unseen.
constexpr std::size_t least_samples_of_a_pause = 3;

std::vector<Period> spans_of_kind(const RankRecord& rank, SpanKind kind, const Period& period) {
  std::vector<Period> found;
  for (const Track& track : rank.tracks) {
    for (const Span& span : track.spans) {
      if (span.kind != kind) continue;
      const Period part = period.intersection({span.begin, span.end == 0 ? end_of_time : span.end});
      if (!part.empty()) found.push_back(part);
    }
  }
  return found;
}

/// The samples that were taken while the rank was not known to wait, cut to `period`.
std::vector<StackSample> busy_samples(const RankRecord& rank, const Period& period) {
  std::vector<Period> waits = spans_of_kind(rank, SpanKind::card_wait, period);
  for (const Membership& member : rank.memberships) {
    for (const Wait& wait : member.waits) waits.push_back({wait.begin, wait.end == 0 ? end_of_time : wait.end});
  }
  std::ranges::sort(waits, {}, &Period::begin);

  std::vector<StackSample> samples;
  auto next_wait = waits.begin();
  Time waits_until = 0;
  for (StackSample sample : rank.stack_samples) {
    for (; next_wait != waits.end() && next_wait->begin <= sample.time; ++next_wait) {
      waits_until = std::max(waits_until, next_wait->end);
    }
    sample.weight = period.intersection({sample.time - sample.weight, sample.time}).length();
    if (sample.time >= waits_until && sample.weight != 0) samples.push_back(sample);
  }
  return samples;
}

double total_length(std::span<const Period> periods) {
  double total = 0;
  for (const Period& period : periods) total += static_cast<double>(period.length());
  return total;
}

/// The sampler cannot run during a collection, so its next sample shows where that began.
Stack stack_of_collections(const RankRecord& rank, std::span<const Period> collections) {
  std::map<std::uint32_t, Time> times;
  for (const Period& collection : collections) {
    const auto next = std::ranges::lower_bound(rank.stack_samples, collection.begin, {}, &StackSample::time);
    if (next != rank.stack_samples.end()) times[next->stack] += collection.length();
  }
  const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
  return most == times.end() ? Stack() : rank.stacks[most->first];
}

ExcessTime excess_of_collections(const RankRecord& culprit, const Period& period, std::span<const RankPeriod> peers) {
  const std::vector<Period> collections = spans_of_kind(culprit, SpanKind::garbage_collection, period);
  std::vector<double> of_peers;
  of_peers.reserve(peers.size());
  for (const RankPeriod& peer : peers) {
    of_peers.push_back(total_length(spans_of_kind(*peer.rank, SpanKind::garbage_collection, peer.period)));
  }
  return {ExcessTime::Kind::garbage_collection, stack_of_collections(culprit, collections),
          total_length(collections) - median(std::move(of_peers)), collections.size()};
}

double usual_weight(const RankRecord& rank) {
  std::vector<double> weights;
  weights.reserve(rank.stack_samples.size());
  for (const StackSample& sample : rank.stack_samples) weights.push_back(static_cast<double>(sample.weight));
  return median(std::move(weights));
}

/// How many separate pauses the samples show, or 0 if they may come from work that recurs in each step.
std::size_t count_pauses(const RankRecord& rank, std::span<const StackSample> samples, double sampling_period) {
  const auto step_at = [&](Time time) { return std::ranges::upper_bound(rank.steps, time, {}, &Step::time); };
  std::size_t pauses = 1;
  auto total = static_cast<double>(samples.front().weight);
  for (std::size_t at = 1; at < samples.size(); ++at) {
    const Time before = samples[at - 1].time;
    const auto steps_apart = step_at(samples[at].time) - step_at(before);
    const bool is_same_pause =
        rank.steps.empty() ? samples[at].time - samples[at].weight < before + sampling_period : steps_apart == 0;
    if (!is_same_pause && steps_apart < 2) return 0;
    pauses += is_same_pause ? 0 : 1;
    total += static_cast<double>(samples[at].weight);
  }
  return total >= static_cast<double>(least_samples_of_a_pause * pauses) * sampling_period ? pauses : 0;
}

std::optional<ExcessTime> excess_of_samples(const RankRecord& culprit, const Period& period,
                                            std::span<const RankPeriod> peers) {
  std::vector<StackSample> samples = busy_samples(culprit, period);
  const CallTree tree(culprit.stacks);
  const std::vector<double> own = tree.times_of(culprit.stacks, samples);
  std::vector<std::vector<double>> of_peers;
  of_peers.reserve(peers.size());
  for (const RankPeriod& peer : peers) {
    of_peers.push_back(tree.times_of(peer.rank->stacks, busy_samples(*peer.rank, peer.period)));
  }

  const double sampling_period = usual_weight(culprit);
  std::vector<double> excess(tree.size());
  for (CallTree::Node node = CallTree::root + 1; node < tree.size(); ++node) {
    std::vector<double> times(of_peers.size());
    std::ranges::transform(of_peers, times.begin(), [&](const std::vector<double>& peer) { return peer[node]; });
    const double usual = median(std::move(times));
    // A count of samples varies by its square root.
    const double noise = std::sqrt(2 * sampling_period * (usual + sampling_period));
    if (own[node] - usual > least_sampling_significance * noise) excess[node] = own[node] - usual;
  }
  const auto largest = static_cast<CallTree::Node>(std::ranges::max_element(excess) - excess.begin());
  if (excess[largest] <= 0) return std::nullopt;

  const CallTree::Node node = tree.deepest_with(largest, excess, excess[largest] / 2);
  std::erase_if(samples, [&](const StackSample& sample) { return !tree.holds(node, sample.stack); });
  const std::size_t pauses = count_pauses(culprit, samples, sampling_period);
  return ExcessTime{pauses == 0 ? ExcessTime::Kind::code : ExcessTime::Kind::pause, tree.stack_of(node, own),
                    excess[node], pauses};
}

}  // namespace

std::optional<ExcessTime> find_excess_time(const RankPeriod& culprit, std::span<const RankPeriod> peers,
                                           double lost_ns) {
  std::vector<RankPeriod> sampled;
  for (const RankPeriod& peer : peers) {
    const bool is_comparable = peer.rank != culprit.rank && !peer.rank->stack_samples.empty();
    if (is_comparable && sampled.size() < most_compared_peers) sampled.push_back(peer);
  }
  if (culprit.rank->stack_samples.empty() || sampled.empty()) return std::nullopt;
  const auto explains_it = [&](const ExcessTime& excess) { return excess.nanoseconds > std::max(lost_ns, 0.0) / 2; };
  ExcessTime collections = excess_of_collections(*culprit.rank, culprit.period, sampled);
  if (explains_it(collections)) return collections;
  const std::optional<ExcessTime> excess = excess_of_samples(*culprit.rank, culprit.period, sampled);
  return excess && explains_it(*excess) ? excess : std::nullopt;
}

std::string describe(const ExcessTime& excess) {
  const std::string time = format_duration(excess.nanoseconds);
  const std::string location = describe_briefly(excess.stack);
  if (excess.kind == ExcessTime::Kind::garbage_collection) {
    return fmt::format("spent {} more than its peers in Python's garbage collection, in {}{}.", time,
                       counted(excess.count, "collection"), location.empty() ? "" : ", mostly from " + location);
  }
  if (excess.kind == ExcessTime::Kind::code)
    return fmt::format("spent about {} more than its peers in {}.", time, location);
  if (excess.count == 1) return fmt::format("paused once, for about {}, in {}.", time, location);
  return fmt::format("paused {} times, for about {} in all, in {}.", excess.count, time, location);
}

}  // namespace hccl_diag::collectives
