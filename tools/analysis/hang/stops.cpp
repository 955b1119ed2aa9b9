#include "analysis/hang/stops.hpp"

#include <map>

#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// How long after it was last seen the rank may still have run: a little more than the time between its signs of life.
Time blind_time(const Standing& standing) {
  if (standing.record->life.exit) return 50 * millisecond;
  return standing.record->life.alive.has_value() ? 600 * millisecond : 2500 * millisecond;
}

bool may_have_stopped(const Standing& standing) {
  return standing.record != nullptr && !standing.is_alive() && !standing.has_finished;
}

}  // namespace

Stops::Stops(const Job& job, std::span<const Standing> standings) : seen_(standings.size()), first_(standings.size()) {
  if (job.format != Format::capture || std::ranges::none_of(standings, may_have_stopped)) return;
  const Clocks clocks = align_clocks(job);
  const auto clock_error = static_cast<Time>(std::min(clocks.error_bound().value_or(0), 1e18));

  std::vector<Time> all_seen;
  std::size_t exits = 0;
  Time earliest = end_of_time;
  std::map<std::string_view, Time> earliest_by_host;
  for (const RankRecord& rank : job.ranks) {
    const Standing& standing = standings[rank.rank];
    const Time seen = seen_[rank.rank] = clocks.to_job(place_of(job, rank), standing.seen);
    latest_ = std::max(latest_, seen);
    all_seen.push_back(standing.is_alive() ? end_of_time : seen);
    exits += rank.life.exit.has_value();
    if (!may_have_stopped(standing)) continue;
    // Signs of life are not in step, so ranks that stopped together were last seen some time apart.
    const Time together = seen + blind_time(standing) / 2;
    earliest = std::min(earliest, together);
    Time& on_host = earliest_by_host.try_emplace(rank.host, together).first->second;
    on_host = std::min(on_host, together);
  }
  std::ranges::sort(all_seen);

  for (const RankRecord& rank : job.ranks) {
    const Standing& standing = standings[rank.rank];
    if (!may_have_stopped(standing)) continue;
    const Time seen = seen_[rank.rank];
    const auto survivors = static_cast<std::size_t>(
        all_seen.end() - std::ranges::upper_bound(all_seen, seen + blind_time(standing) + clock_error));
    // Ranks that are killed leave no mark of exit, so the few that have one ended by themselves.
    const bool is_lone_exit = rank.life.exit && 2 * exits <= job.ranks.size();
    const bool is_first_of_job = seen <= earliest + clock_error && (survivors > 0 || is_lone_exit);
    // A launcher may kill the ranks of one host at once, and leave the other hosts waiting.
    const bool is_first_of_host = seen <= earliest_by_host[rank.host] && 2 * survivors >= job.ranks.size();
    first_[rank.rank] = is_first_of_job || is_first_of_host;
  }
}

}  // namespace hccl_diag::collectives::hang
