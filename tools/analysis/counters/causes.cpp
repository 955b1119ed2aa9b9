#include "analysis/counters/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_peers = 4;

/// Differences in a class of gaps that are below this share of the cost are taken for noise.
constexpr double least_difference = 0.1;
/// Of the cost, what the samples must explain; and of that, what one cause must.
constexpr double least_explained = 0.5;
constexpr double least_for_one_cause = 0.45;

/// The CPU time of one minor fault lies between that of a small page and that of clearing a huge one.
constexpr double cheapest_fault_ns = 3e3;
constexpr double dearest_fault_ns = 3e5;
constexpr double slowest_major_fault_ns = 2e7;

/// On a crowded host all work waits for a CPU, so extra work brings extra waiting: up to this many times its length.
constexpr double most_stretch = 4;

/// What an unlucky rank on a crowded host may seem to spend on other things: a few time slices, or this part of that
/// time.
constexpr double crowding_noise_ns = 30e6;
constexpr double crowding_noise_share = 0.04;

/// The totals of two ranks can be compared if their samples cover times that differ by less than this part.
constexpr double most_uneven_coverage = 0.1;

/// Adds the usage that `count` of the class's gaps have on average.
void add_gaps(Usage& sum, const GapClass& gaps, double count) {
  if (gaps.count > 0) sum.add(gaps.usage, count / gaps.count);
}

/// Gaps that both sides have alike are left out, since all that they could add is noise.
Usage usage_beyond(const GapUsage& rank, const GapUsage& peers, double cost) {
  Usage extra;
  for (std::size_t index = 0; index < GapUsage::class_count; ++index) {
    const GapClass& own = rank.classes[index];
    const GapClass& usual = peers.classes[index];
    double alike = std::min(own.count, usual.count);
    if (alike > 0 && alike * std::abs(own.time / own.count - usual.time / usual.count) >= least_difference * cost) {
      alike = 0;
    }
    add_gaps(extra, own, own.count - alike);
    add_gaps(extra, usual, alike - usual.count);
  }
  return extra;
}

/// In short gaps, the fit confuses sleep with the wait for a CPU. The totals are exact, though, and bound the extra
/// sleep: from below since a late rank spends less time in calls than its peers, and from above since it cannot have
/// slept longer in its gaps than in all.
void correct_by_totals(Usage& extra, const Usage& rank, const GapUsage& peers) {
  if (std::abs(rank.time() - peers.overall.time()) > most_uneven_coverage * peers.overall.time()) return;
  const double usual = peers.overall.blocked * rank.time() / peers.overall.time();
  double usual_in_gaps = 0;
  for (const GapClass& gaps : peers.classes) usual_in_gaps += gaps.usage.blocked;
  const double blocked = std::clamp(extra.blocked, rank.blocked - usual, rank.blocked - std::min(usual, usual_in_gaps));
  const double queued = std::max(0.0, extra.run_queue);
  const double moved = std::clamp(blocked - extra.blocked, std::min(0.0, queued - rank.run_queue), queued);
  extra.blocked += moved;
  extra.run_queue -= moved;
}

/// The extra time that goes back to each cause, in the order of `Cause`.
std::array<double, 4> time_by_cause(const Usage& extra, const Usage& usual) {
  const double runnable = std::max(0.0, extra.cpu + extra.run_queue);
  const double stretch = usual.cpu > 0 ? std::min(most_stretch, 1 + usual.run_queue / usual.cpu) : 1;
  const double cpu = std::max(0.0, extra.cpu);
  const double for_cpu = std::min(runnable, cpu * stretch);

  const double faults = std::max(0.0, extra.minor_faults);
  const double fault_cpu = std::clamp(extra.system, faults * cheapest_fault_ns, faults * dearest_fault_ns);
  const double for_minor_faults = cpu > 0 ? for_cpu * std::min(1.0, fault_cpu / cpu) : 0;
  const double blocked = std::max(0.0, extra.blocked);
  const double for_major_faults = std::clamp(extra.major_faults * slowest_major_fault_ns, 0.0, blocked);
  return {runnable - for_cpu, for_minor_faults + for_major_faults, for_cpu - for_minor_faults,
          blocked - for_major_faults};
}

}  // namespace

std::string_view name_of(Cause cause) {
  constexpr std::array names = {"descheduled", "page-faulting", "more host work", "blocked", "unknown"};
  return names.at(static_cast<std::size_t>(cause));
}

bool Diagnosis::is_crowding() const {
  const double otherwise = extra.cpu + extra.blocked;
  return extra.run_queue > std::max(0.0, otherwise) && extra.run_queue < uneven_share_of_queue * usual_run_queue &&
         otherwise < std::max(crowding_noise_ns, crowding_noise_share * usual_run_queue);
}

std::string Diagnosis::describe() const {
  if (!has_samples) return "was late for an unknown cause: the data has no samples of its threads.";
  if (extra.time() <= 0) return "was late for an unknown cause: its threads' samples do not account for the time.";

  const auto count = [](double value) {
    return format_count(static_cast<std::uint64_t>(std::llround(std::max(0.0, value))));
  };
  const auto duration = [](double time) { return format_duration(std::max(0.0, time)); };
  const std::array<std::string, 5> openings = {"was descheduled (something else had its CPU, or it used up its quota)",
                                               fmt::format("was page-faulting ({} extra minor faults, {} major)",
                                                           count(extra.minor_faults), count(extra.major_faults)),
                                               "had more host work (or a slower CPU)",
                                               "was blocked (asleep, or waiting for input, a lock or the device)",
                                               "was late for no single cause"};
  return fmt::format("{}: beyond its peers, it spent {} on a CPU, {} waiting for one and {} blocked.",
                     openings.at(static_cast<std::size_t>(cause)), duration(extra.cpu), duration(extra.run_queue),
                     duration(extra.blocked));
}

Diagnosis diagnose(const GapUsage& rank, const GapUsage& peers, double cost) {
  Diagnosis diagnosis{.has_samples = rank.overall.time() > 0};
  Usage extra = usage_beyond(rank, peers, cost);
  if (!diagnosis.has_samples || peers.overall.time() <= 0 || extra.time() < least_explained * cost) return diagnosis;
  correct_by_totals(extra, rank.overall, peers);
  diagnosis.extra = extra;
  diagnosis.usual_run_queue = peers.overall.run_queue;
  const std::array<double, 4> times = time_by_cause(extra, peers.overall);
  const auto* const largest = std::ranges::max_element(times);
  if (*largest >= least_for_one_cause * extra.time()) diagnosis.cause = static_cast<Cause>(largest - times.begin());
  return diagnosis;
}

Diagnosis diagnose(const Job& job, const Clocks& clocks, const Splits& splits, const LateRank& late) {
  GapUsage own;
  GapUsage peers;
  int peer_count = 0;
  const auto add = [&](GapUsage& side, std::size_t rank_index) {
    const RankRecord& rank = job.ranks[rank_index];
    if (rank.samples.threads.empty()) return false;
    side.add(usage_in_gaps(host_gaps(job, rank_index, clocks, splits, late.period), usage_by_thread(rank)), 1);
    return true;
  };
  add(own, late.rank_index);
  const std::size_t asked = std::min(late.on_time_peers.size(), most_peers);
  for (std::size_t nth = 0; nth < asked; ++nth) {
    peer_count += add(peers, late.on_time_peers[nth * late.on_time_peers.size() / asked]);
  }
  GapUsage usual;
  if (peer_count > 0) usual.add(peers, 1.0 / peer_count);
  return diagnose(own, usual, late.cost);
}

}  // namespace hccl_diag::collectives
