#include "analysis/slow/steps.hpp"
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include "analysis/slow/significance.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t least_calls_for_inference = 12;
constexpr std::size_t least_steps_per_side = 3;

std::size_t call_count(const RankRecord& rank) {
  std::size_t count = 0;
  for (const Membership& member : rank.memberships) count += member.collectives.size() + member.point_to_point.size();
  return count;
}

/// Sizes are left out: they may change from step to step. Call sites and communicators tell most calls apart.
std::vector<Step> inferred_marks(const RankRecord& rank) {
  const std::vector<CallRef> calls = calls_in_time_order(rank);
  if (calls.size() < least_calls_for_inference) return {};
  std::map<std::tuple<CommIndex, OpKind, Rank, std::uint32_t>, std::uint32_t> names;
  std::vector<std::uint32_t> sequence;
  for (const CallRef& ref : calls) {
    const Shape& shape = rank.shape_of(*ref.call);
    const std::tuple key{ref.membership->comm, shape.kind, shape.peer, ref.call->call_site};
    sequence.push_back(names.try_emplace(key, names.size()).first->second);
  }
  std::vector<Step> marks;
  for (const std::size_t position : find_repetitions(sequence))
    marks.push_back({marks.size(), calls[position].call->start()});
  return marks;
}

/// A host that runs ahead marks a step before its card has finished the ops of the step before.
std::vector<Step> marks_on_card(const RankRecord& rank) {
  std::vector<Step> marks = rank.steps;
  std::vector<Time> busy_until(marks.size() + 1);
  for_each_call(rank, [&](const CallRef& ref) {
    if (ref.call->start() == ref.call->begin) return;
    Time& end = busy_until[std::ranges::upper_bound(marks, ref.call->begin, {}, &Step::time) - marks.begin()];
    end = std::max(end, ref.call->end);
  });
  for (std::size_t index = 0; index < marks.size(); ++index) {
    marks[index].time = std::max({marks[index].time, busy_until[index], index == 0 ? 0 : marks[index - 1].time});
  }
  return marks;
}

/// Where the mean rises most clearly, or 0.
std::size_t sharpest_rise(std::span<const double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  const auto count = static_cast<double>(values.size());
  std::size_t best_position = 0;
  double best_score = 0;
  double before = 0;
  for (std::size_t position = 0; position + least_steps_per_side <= values.size(); before += values[position++]) {
    if (position < least_steps_per_side) continue;
    const double score = (total * position / count - before) / std::sqrt(position * (count - position));
    if (score > best_score) std::tie(best_position, best_score) = std::pair(position, score);
  }
  return best_position;
}

}  // namespace

double Steps::median_duration() const {
  std::vector<double> durations;
  for (const StepTime& step : times) durations.push_back(step.duration());
  return median(std::move(durations));
}

void Steps::merge(const Steps& later) {
  if (times.empty()) inferred = later.inferred;
  if (later.inferred != inferred) return;
  const std::uint64_t first = inferred && !times.empty() ? times.back().number + 2 : 0;
  for (const StepTime& step : later.times) times.push_back({first + step.number, step.period});
}

Moments::Moments(std::span<const double> values)
    : mean(std::accumulate(values.begin(), values.end(), 0.0) / values.size()) {
  for (const double value : values) variance += (value - mean) * (value - mean) / values.size();
}

bool are_longer(const Moments& before, std::size_t before_count, double after, std::size_t after_count) {
  const double noise = std::sqrt(before.variance / before_count + before.variance / after_count);
  return after >= (1 + least_step_change) * before.mean && is_significant(after - before.mean, noise);
}

Steps find_steps(const Job& job, const Clocks& clocks) {
  if (job.ranks.empty()) return {};
  const auto mark_count = [](const RankRecord& rank) { return rank.steps.size(); };
  const bool inferred = std::ranges::max_element(job.ranks, {}, mark_count)->steps.size() < 2;
  const RankRecord& rank = inferred ? *std::ranges::max_element(job.ranks, {}, call_count)
                                    : *std::ranges::max_element(job.ranks, {}, mark_count);
  const std::vector<Step> marks = inferred ? inferred_marks(rank) : marks_on_card(rank);
  Steps steps{.inferred = inferred};
  const std::size_t position = job.index_of(rank);
  for (std::size_t next = 1; next < marks.size(); ++next) {
    const Period period{marks[next - 1].time, marks[next].time};
    const auto hides_it = [&](const Gap& gap) { return gap.hides_calls() && gap.period.overlaps(period); };
    if (period.length() == 0 || std::ranges::any_of(rank.gaps, hides_it)) continue;
    steps.times.push_back(
        {marks[next - 1].number, {clocks.to_job(position, period.begin), clocks.to_job(position, period.end)}});
  }
  return steps;
}

std::optional<Slowdown> find_slowdown(const Steps& steps) {
  if (steps.times.size() < 2 * least_steps_per_side) return std::nullopt;
  std::vector<double> durations;
  for (const StepTime& step : steps.times) durations.push_back(step.duration());
  // The longest two are cut down to the third, so that a warm-up or a checkpoint decides nothing.
  std::vector<double> values = durations;
  const double ceiling = nth_smallest(values, values.size() - least_steps_per_side);
  std::ranges::transform(durations, values.begin(), [&](double duration) { return std::min(duration, ceiling); });

  std::size_t first = sharpest_rise(values);
  if (first == 0) return std::nullopt;
  // It may have ended since. Steps count as slow while they are nearer to the slow mean than to the earlier one.
  const double earlier = Moments(std::span(values).first(first)).mean;
  std::size_t end = values.size();
  for (int refinement = 0; refinement < 3; ++refinement) {
    const double halfway = (earlier + Moments(std::span(values).subspan(first, end - first)).mean) / 2;
    const Stretch slow = maximum_subarray(values.size(), [&](std::size_t step) { return values[step] - halfway; });
    if (slow.first < least_steps_per_side || slow.last < slow.first + least_steps_per_side) return std::nullopt;
    std::tie(first, end) = std::pair(slow.first, slow.last);
  }

  const Moments before{std::span(values).first(first)};
  const Moments during{std::span(values).subspan(first, end - first)};
  // The slow steps were picked from many, so their own scatter counts as noise too.
  Moments noisier = before;
  noisier.variance = std::max(before.variance, during.variance);
  if (!are_longer(noisier, first, during.mean, end - first)) return std::nullopt;
  return Slowdown{first, end - 1, before.mean, Moments(std::span(durations).subspan(first, end - first)).mean,
                  values.size() - end < std::max(least_steps_per_side, (end - first) / 10)};
}

namespace {

constexpr std::size_t least_repetitions = 3;
constexpr std::size_t most_anchors = 24;
constexpr std::size_t most_anchors_per_step = 8;
constexpr double least_agreement = 0.6;

/// A candidate for the step boundaries: every `stride`-th occurrence of one value.
struct StepPattern {
  const std::vector<std::size_t>* positions = nullptr;
  std::size_t stride = 1;
  std::size_t period = 0;
  double agreement = 0;  ///< The share of the sequence in steps that equal the step before.
};

StepPattern pattern_of(std::span<const std::uint32_t> sequence, const std::vector<std::size_t>& positions,
                       std::size_t stride) {
  std::vector<std::size_t> lengths;
  std::size_t repeated = 0;
  std::span<const std::uint32_t> before;
  for (std::size_t index = stride; index < positions.size(); index += stride) {
    const auto step = sequence.subspan(positions[index - stride], positions[index] - positions[index - stride]);
    if (std::ranges::equal(step, before)) repeated += step.size();
    lengths.push_back(step.size());
    before = step;
  }
  const std::size_t period = median(std::move(lengths));
  // The first step has none before it, and up to one more is lost at the two ends.
  const std::size_t possible = sequence.size() - std::min(2 * period, sequence.size() - 1);
  return {&positions, stride, period, std::min(1.0, static_cast<double>(repeated) / possible)};
}

}  // namespace

// A step has calls that it makes only once or a few times, such as the optimiser's. So the rarest values are tried as
// anchors. Of those that explain the sequence about equally well, the one with the shortest steps wins.
std::vector<std::size_t> find_repetitions(std::span<const std::uint32_t> sequence) {
  std::map<std::uint32_t, std::vector<std::size_t>> positions_of;
  for (std::size_t position = 0; position < sequence.size(); ++position)
    positions_of[sequence[position]].push_back(position);
  std::vector<const std::vector<std::size_t>*> anchors;
  for (const auto& [value, positions] : positions_of) {
    const bool spans_sequence = positions.back() - positions.front() >= sequence.size() / 2;
    if (positions.size() >= least_repetitions && spans_sequence) anchors.push_back(&positions);
  }
  std::ranges::stable_sort(anchors, {}, [](const auto* positions) { return positions->size(); });
  anchors.resize(std::min(anchors.size(), most_anchors));

  std::vector<StepPattern> patterns;
  double best = least_agreement;
  for (const std::vector<std::size_t>* positions : anchors) {
    for (std::size_t stride = 1; stride <= std::min(most_anchors_per_step, positions->size() / least_repetitions);
         ++stride) {
      best = std::max(best, patterns.emplace_back(pattern_of(sequence, *positions, stride)).agreement);
    }
  }
  std::erase_if(patterns,
                [&](const StepPattern& pattern) { return pattern.agreement < std::max(least_agreement, 0.97 * best); });
  if (patterns.empty()) return {};
  const StepPattern pattern = std::ranges::min(patterns, {}, &StepPattern::period);

  // A step begins where the repetition does, which is usually before its anchor.
  const std::size_t first = pattern.positions->front();
  const std::size_t second = (*pattern.positions)[pattern.stride];
  std::size_t lead = 0;
  while (lead < first && lead + 1 < pattern.period && sequence[first - lead - 1] == sequence[second - lead - 1]) ++lead;
  std::vector<std::size_t> starts;
  for (std::size_t index = 0; index < pattern.positions->size(); index += pattern.stride) {
    starts.push_back((*pattern.positions)[index] - lead);
  }
  return starts;
}

}  // namespace hccl_diag::collectives
