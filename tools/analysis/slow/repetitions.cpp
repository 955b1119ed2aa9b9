#include <algorithm>
#include <map>

#include "analysis/slow/steps.hpp"
#include "job/timing/quantile.hpp"

namespace hccl_diag::collectives {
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
