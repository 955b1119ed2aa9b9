#include "formats/profiler_trace/numbering.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

namespace hccl_diag::collectives::profiler_trace {
namespace {

/// The profiler converts the card's times to the host's clock, and errs by some microseconds in that.
constexpr double stamp_error = 50'000;
/// Quartz clocks drift apart by less than this.
constexpr double most_drift = 1e-4;
/// A clock may be stepped now and then, so one op in so many may contradict the earlier ones.
constexpr std::size_t ops_per_contradiction = 50;
/// Ranks start their profilers within so many calls of each other.
constexpr std::int64_t largest_shift = 16;
/// So few ops can agree by chance at one of the many shifts.
constexpr std::size_t fewest_shifted_ops = 8;

bool has_equal_sizes(OpKind kind) {
  using enum OpKind;
  return kind == all_reduce || kind == broadcast || kind == reduce || kind == all_gather || kind == reduce_scatter;
}

bool needs_every_rank(OpKind kind) {
  using enum OpKind;
  return kind == all_reduce || kind == all_gather || kind == reduce_scatter || kind == all_to_all || kind == barrier;
}

bool agree(const TracedCall& a, const TracedCall& b) {
  const Arguments& x = a.arguments;
  const Arguments& y = b.arguments;
  if (x.kind != y.kind) return false;
  if (!has_equal_sizes(x.kind) || x.elements == 0 || y.elements == 0) return true;
  return x.elements == y.elements && x.data_type == y.data_type;
}

/// How well two ranks' calls of equal numbers fit each other.
class Fit {
 public:
  Fit(const CallSequence& a, const CallSequence& b) {
    const std::string& host = a.trace->record.host;
    if (!host.empty() && host == b.trace->record.host) least_ = most_ = 0;
    for (std::size_t i = 0, j = 0; i < a.calls.size() && j < b.calls.size() && agrees_;) {
      if (a.numbers[i] == b.numbers[j]) {
        add(*a.calls[i++], *b.calls[j++]);
      } else {
        ++(a.numbers[i] < b.numbers[j] ? i : j);
      }
    }
  }

  std::size_t ops() const { return ops_; }
  bool arguments_agree() const { return agrees_; }
  bool passes() const { return agrees_ && ops_ != 0 && contradictions_ * ops_per_contradiction <= ops_; }
  bool allows_equal_clocks() const { return least_ <= 0 && most_ >= 0; }

 private:
  void add(const TracedCall& a, const TracedCall& b) {
    ++ops_;
    agrees_ = agree(a, b);
    if (!needs_every_rank(a.arguments.kind) || a.taken_at == TakenAt::launch || b.taken_at == TakenAt::launch) return;
    const auto minus = [](Time x, Time y) { return static_cast<double>(static_cast<std::int64_t>(x - y)); };
    const double drift = last_ == 0 ? 0 : most_drift * std::fabs(minus(a.start, last_));
    const double least = minus(b.start, a.end) - stamp_error;
    const double most = minus(b.end, a.start) + stamp_error;
    least_ = std::max(least_ - drift, least);
    most_ = std::min(most_ + drift, most);
    last_ = a.start;
    if (least_ <= most_) return;
    ++contradictions_;
    least_ = least;
    most_ = most;
  }

  std::size_t ops_ = 0;
  std::size_t contradictions_ = 0;
  bool agrees_ = true;
  Time last_ = 0;
  double least_ = -std::numeric_limits<double>::infinity();  ///< The bounds of the second clock less the first.
  double most_ = std::numeric_limits<double>::infinity();
};

using Ranks = std::span<CallSequence* const>;

bool all_fit(Ranks ranks, const CallSequence& reference) {
  return std::ranges::all_of(ranks,
                             [&](const auto* rank) { return rank == &reference || Fit(reference, *rank).passes(); });
}

bool number_by_sequence(Ranks ranks) {
  std::uint64_t least = no_sequence;
  for (CallSequence* rank : ranks) {
    rank->numbers.clear();
    for (const TracedCall* call : rank->calls) {
      const std::uint64_t number = call->arguments.sequence;
      if (number >> 60 != 0 || (!rank->numbers.empty() && number <= rank->numbers.back())) return false;
      rank->numbers.push_back(number);
      least = std::min(least, number);
    }
  }
  for (CallSequence* rank : ranks) {
    for (std::uint64_t& number : rank->numbers) number += least == 0 ? 1 : 0;
  }
  return true;
}

/// For each call, the number of the step in which it was launched, plus 1; or 0 before the first mark.
std::vector<std::uint64_t> steps_of(const CallSequence& rank) {
  const std::vector<Step>& steps = rank.trace->record.steps;
  std::vector<std::uint64_t> result(rank.calls.size());
  std::uint64_t next = UINT64_MAX;
  // A call whose launch is unknown seems later than it was, but was launched before the next one.
  for (std::size_t index = result.size(); index-- > 0;) {
    const auto after = std::ranges::upper_bound(steps, rank.calls[index]->begin(), {}, &Step::time);
    result[index] = next = std::min(next, after == steps.begin() ? 0 : std::prev(after)->number + 1);
  }
  return result;
}

bool number_within_steps(Ranks ranks) {
  std::map<std::uint64_t, std::uint64_t> by_step;  // At first the most calls of any rank, and then the first number.
  for (CallSequence* rank : ranks) {
    if (rank->trace->record.steps.empty()) return false;
    rank->numbers = steps_of(*rank);
    std::map<std::uint64_t, std::uint64_t> counts;
    for (const std::uint64_t step : rank->numbers) by_step[step] = std::max(by_step[step], ++counts[step]);
  }
  const std::uint64_t most_before_marks = by_step[0];
  std::uint64_t next = 1;
  for (auto& [step, value] : by_step) next += std::exchange(value, next);
  for (CallSequence* rank : ranks) {
    std::map<std::uint64_t, std::uint64_t> numbers = by_step;
    // Each rank has only the last of the calls before the first mark.
    numbers[0] += most_before_marks - static_cast<std::uint64_t>(std::ranges::count(rank->numbers, 0));
    for (std::uint64_t& value : rank->numbers) value = numbers[value]++;
  }
  return true;
}

/// A job that repeats itself may fit at several shifts. Hosts' clocks are usually close, which then decides.
std::optional<std::int64_t> best_shift(const CallSequence& reference, CallSequence& rank) {
  std::vector<std::int64_t> passing;
  for (std::int64_t index = 0; index <= 2 * largest_shift; ++index) {
    const std::int64_t shift = index % 2 == 0 ? index / 2 : -(index + 1) / 2;
    rank.number_from(static_cast<std::uint64_t>(largest_shift + 1 + shift));
    const Fit fit(reference, rank);
    if (!fit.passes() || (shift != 0 && fit.ops() < std::max(fewest_shifted_ops, rank.calls.size() / 2))) continue;
    if (fit.allows_equal_clocks()) return shift;
    passing.push_back(shift);
  }
  if (passing.empty() || (passing.size() > 1 && passing[0] != 0)) return {};
  return passing[0];
}

std::optional<MatchRule> number_by_position(Ranks ranks, CallSequence& reference) {
  reference.number_from(largest_shift + 1);
  std::vector<std::int64_t> shifts;
  for (CallSequence* rank : ranks) {
    const std::optional<std::int64_t> shift = rank == &reference ? 0 : best_shift(reference, *rank);
    if (!shift) return {};
    shifts.push_back(*shift);
  }
  const auto [least, most] = std::ranges::minmax(shifts);
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    ranks[index]->number_from(static_cast<std::uint64_t>(shifts[index] - least + 1));
  }
  return least == most ? MatchRule::position : MatchRule::shifted_position;
}

}  // namespace

void CallSequence::number_from(std::uint64_t first) {
  numbers.resize(calls.size());
  std::iota(numbers.begin(), numbers.end(), first);
}

std::optional<MatchRule> number_collectives(Ranks ranks) {
  CallSequence& reference = **std::ranges::max_element(ranks, {}, [](const auto* rank) { return rank->calls.size(); });
  std::optional<MatchRule> rule;
  if (number_by_sequence(ranks)) {
    // The numbers are the library's own, so only different arguments can refute them.
    const auto agrees = [&](const CallSequence* rank) { return Fit(reference, *rank).arguments_agree(); };
    if (std::ranges::all_of(ranks, agrees)) rule = MatchRule::sequence_number;
  } else if (number_within_steps(ranks) && all_fit(ranks, reference)) {
    rule = MatchRule::position_in_step;
  } else {
    rule = number_by_position(ranks, reference);
  }
  if (!rule) {
    for (CallSequence* rank : ranks) rank->number_from(1);
  }
  return rule;
}

}  // namespace hccl_diag::collectives::profiler_trace
