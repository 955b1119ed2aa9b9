#include "analysis/diff/diff.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/coverage/coverage.hpp"
#include "io/error.hpp"
#include "job/statistics.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr double least_rise = 1.25;
/// For a change that may be the host's load, or that rests on one or two calls.
constexpr double least_unexplained_rise = 3;
constexpr double least_share_of_run = 0.01;
constexpr double least_unexplained_share_of_run = 0.1;
constexpr double most_steady_spread = 4;
constexpr std::size_t least_parts = 3;

template <class Measure>
std::vector<double> measure_parts(const OpSeries& series, Measure measure) {
  std::vector<double> values;
  for (const OpCost& part : series.parts) {
    if (part.calls != 0 && std::isfinite(measure(part))) values.push_back(measure(part));
  }
  return values;
}

/// How one measure of an op changed, over the parts of the two runs.
struct Shift {
  template <class Measure>
  Shift(const OpSeries& from, const OpSeries& to, Measure measure) {
    const std::vector<double> before = measure_parts(from, measure);
    const std::vector<double> after = measure_parts(to, measure);
    if (before.empty() || after.empty()) return;
    has_parts = std::min(before.size(), after.size()) >= least_parts;
    ratio = median(after) / median(before);
    rise = median(after) - median(before);
    is_clear = quantile(after, 0.25) > quantile(before, 0.9);
  }

  double ratio = 0;
  double rise = 0;
  bool has_parts = false;
  bool is_clear = false;  ///< Nearly all parts of one run lie above nearly all of the other.
};

double transfer_per_call(const OpCost& cost) { return cost.transfer / cost.calls; }

std::vector<Rank> new_culprits_of(const RunProfile& before, const RunProfile& after) {
  std::vector<Rank> ranks;
  for (const auto& [rank, share] : after.culprits) {
    const auto earlier = before.culprits.find(rank);
    if (earlier == before.culprits.end() || share > least_rise * earlier->second) ranks.push_back(rank);
  }
  return ranks;
}

/// Judges the ops of one run against those of another.
class OpJudge {
 public:
  OpJudge(const RunProfile& before, const RunProfile& after)
      : run_(after),
        has_new_culprit_(!new_culprits_of(before, after).empty()),
        added_crowding_(std::max(1.0, after.crowding / before.crowding)) {}

  std::optional<OpChange::Cause> regression(const OpSeries& before, const OpSeries& after) const {
    using enum OpChange::Cause;
    const OpCost old_total = before.total();
    const OpCost new_total = after.total();
    const auto share_of_run = [&](double rise) { return rise * new_total.calls / after.ranks / run_.span; };
    const double rise = time_per_call(new_total) - time_per_call(old_total);

    const bool on_device = run_.timing == Timing::device;
    const Shift core = on_device ? Shift(before, after, transfer_per_call)
                                 : Shift(before, after, [](const OpCost& cost) { return cost.shortest; });
    const bool core_is_sure =
        core.has_parts ? core.ratio >= least_rise * added_crowding_ : on_device && core.ratio >= least_unexplained_rise;
    if (core.is_clear && core_is_sure && share_of_run(std::min(core.rise, rise)) >= least_share_of_run) {
      return run_.from_launch_gaps ? launch_gap : transfer;
    }

    const Shift whole(before, after, time_per_call);
    const bool by_culprit = has_new_culprit_ && time_per_call(new_total) >= least_rise * time_per_call(old_total) &&
                            share_of_run(rise) >= least_share_of_run;
    // On a crowded host, calls take far longer than their shortest, by however much else is running.
    const bool was_steady = on_device || time_per_call(old_total) < most_steady_spread * old_total.shortest;
    const bool by_size = was_steady && whole.has_parts && whole.is_clear &&
                         whole.ratio >= least_unexplained_rise * added_crowding_ &&
                         share_of_run(rise) >= least_unexplained_share_of_run;
    if (!by_culprit && !by_size) return std::nullopt;
    if (run_.from_launch_gaps) return launch_gap;
    return !by_culprit && transfer_per_call(new_total) - transfer_per_call(old_total) > rise / 2 ? transfer : wait;
  }

 private:
  const RunProfile& run_;
  bool has_new_culprit_;
  double added_crowding_;  ///< The factor by which a busier host alone would slow its calls.
};

/// The baseline's name for each communicator. HCCL's names can hold an address or a port, so one that is not there
/// is taken to be the next with the same members.
std::map<std::string, std::string> baseline_names(const RunProfile& before, const RunProfile& after) {
  std::multimap<std::vector<Rank>, std::string> unclaimed;
  for (const auto& [name, members] : before.members) {
    if (!after.members.contains(name)) unclaimed.emplace(members, name);
  }
  std::map<std::string, std::string> names;
  for (const auto& [name, members] : after.members) {
    const auto same = unclaimed.lower_bound(members);
    const bool renamed = !before.members.contains(name) && same != unclaimed.end() && same->first == members;
    names[name] = renamed ? unclaimed.extract(same).mapped() : name;
  }
  return names;
}

std::optional<StepChange> step_change_of(const RunProfile& before, const RunProfile& after) {
  const auto is_longer = [](const RunProfile& from, const RunProfile& to) {
    return are_longer(Moments(from.steps), from.steps.size(), to.step_time, to.steps.size());
  };
  if (before.steps.empty() || after.steps.empty() || !(is_longer(before, after) || is_longer(after, before)))
    return std::nullopt;
  const auto added = [&](double RankTimes::*part) {
    const auto per_step = [&](const RunProfile& run) {
      return run.step_time * run.times.*part / (run.times.own + run.times.wait + run.times.transfer);
    };
    return after.from_launch_gaps ? NAN : per_step(after) - per_step(before);
  };
  return StepChange{after.step_time - before.step_time, added(&RankTimes::own), added(&RankTimes::wait),
                    added(&RankTimes::transfer)};
}

void sort_changes(std::vector<OpChange>& changes) {
  std::ranges::stable_sort(changes, {},
                           [](const OpChange& change) { return std::pair(change.cause, -std::abs(change.added)); });
}

}  // namespace

RunProfile profile_of(SlowAnalysis slow, const Job& job) {
  Usage usage;
  for (const CounterTotals& totals : slow.counters) usage.add(totals.usage);
  RunProfile profile{.description = describe_job(job),
                     .caveats = caveats_of(job),
                     .timing = job.timing,
                     .from_launch_gaps = slow.has_launch_times_only(),
                     .span = std::max(slow.span, 1.0),
                     .crowding = usage.cpu > 0 && usage.run_queue > 0 ? 1 + usage.run_queue / usage.cpu : 1,
                     .ops = std::move(slow.ops)};
  for (const StepTime& step : slow.steps.times) profile.steps.push_back(step.duration());
  if (!profile.steps.empty()) profile.step_time = Moments(profile.steps).mean;
  for (const RankEvidence& rank : slow.ranks) profile.times.merge(rank.times);
  for (const Communicator& comm : job.communicators) profile.members[comm.name] = comm.members;
  for (const Straggler& culprit : slow.culprits) profile.culprits[culprit.rank] = culprit.cost / profile.span;
  if (!profile.from_launch_gaps) return profile;
  for (const Rank suspect : slow.suspects) profile.culprits[suspect] = slow.excess_of(suspect) / profile.span;
  return profile;
}

std::string_view name_of(OpChange::Cause cause) {
  return std::array{"transfer", "wait", "launch_gap"}.at(static_cast<std::size_t>(cause));
}

std::string_view name_of(DiffVerdict verdict) {
  return std::array{"equal", "regressed", "improved", "unknown"}.at(static_cast<std::size_t>(verdict));
}

double time_per_call(const OpCost& cost) { return (cost.wait + cost.transfer + cost.launch_gap) / cost.calls; }

Diff compare(const RunProfile& before, const RunProfile& after) {
  if (!before.ops.empty() && !after.ops.empty() && before.from_launch_gaps != after.from_launch_gaps) {
    fail("one run has launch times alone, and the other has the times of whole ops; they cannot be compared");
  }
  const std::map<std::string, std::string> names = baseline_names(before, after);
  const OpJudge forwards(before, after);
  const OpJudge backwards(after, before);
  Diff diff{.new_culprits = new_culprits_of(before, after)};
  for (const auto& [key, series] : after.ops) {
    const auto baseline = before.ops.find({key.kind, key.size_class, names.at(key.comm)});
    if (baseline == before.ops.end()) continue;
    ++diff.compared;
    const auto regressed = forwards.regression(baseline->second, series);
    const auto cause = regressed ? regressed : backwards.regression(series, baseline->second);
    if (!cause) continue;
    OpChange change{key, baseline->second.total(), series.total(), *cause};
    change.added = (time_per_call(change.after) - time_per_call(change.before)) * change.after.calls / series.ranks;
    (regressed ? diff.regressions : diff.improvements).push_back(std::move(change));
  }
  sort_changes(diff.regressions);
  sort_changes(diff.improvements);
  diff.only_before = before.ops.size() - diff.compared;
  diff.only_after = after.ops.size() - diff.compared;
  if (diff.compared != 0) diff.verdict = diff.improvements.empty() ? DiffVerdict::equal : DiffVerdict::improved;
  if (diff.compared != 0) diff.step_change = step_change_of(before, after);
  if (diff.step_change) diff.verdict = diff.step_change->added > 0 ? DiffVerdict::regressed : DiffVerdict::improved;
  if (!diff.regressions.empty()) diff.verdict = DiffVerdict::regressed;
  if (after.from_launch_gaps) diff.new_suspects = std::exchange(diff.new_culprits, {});
  return diff;
}

}  // namespace hccl_diag::collectives
