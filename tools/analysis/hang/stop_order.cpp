#include "analysis/hang/stop_order.hpp"

#include <algorithm>
#include <map>

#include "job/matching.hpp"
#include "job/timing/clocks.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// How long after it was last seen the rank may still have run: a little more than the time between its signs of life.
Time unseen_time(const RankRecord& rank) {
  if (rank.life.exit) return 50 * millisecond;
  return rank.life.alive.has_value() ? 600 * millisecond : 2500 * millisecond;
}

bool may_have_stopped(const RankState& state) {
  return state.record != nullptr && !state.is_alive() && !state.has_finished;
}

/// For each communicator, returns the latest launch of a collective that has ended and that needed every member.
std::vector<Time> last_full_collective(const ExecutionGraph& graph, const Clocks& clocks) {
  const Job& job = graph.job();
  std::vector<Time> times(job.communicators.size());
  for (const MatchedOp& op : graph.ops()) {
    const RankCall call = graph.member(op, 0);
    if (op.is_message || !call.call->is_complete() || !synchronizes(call.shape(), Timing::completion)) continue;
    times[op.comm] = clocks.to_job(job.index_of(*call.rank), call.call->begin);
  }
  return times;
}

}  // namespace

std::vector<Stop> stop_order(const ExecutionGraph& graph, std::span<const RankState> states) {
  const Job& job = graph.job();
  std::vector<Stop> stops(states.size());
  if (!job.has.signs_of_life || std::ranges::none_of(states, may_have_stopped)) return stops;
  const Clocks clocks = align_clocks(job);
  const auto clock_error = static_cast<Time>(std::min(clocks.error_bound().value_or(0), 1e18));
  const auto last_seen = [&](const RankRecord& rank) {
    return clocks.to_job(job.index_of(rank), states[rank.rank].last_seen);
  };
  const std::vector<Time> last_collective = last_full_collective(graph, clocks);

  std::vector<Time> all_seen;
  std::size_t exits = 0;
  Time latest = 0;
  Time first_failure = end_of_time;
  Time earliest = end_of_time;
  std::map<std::string_view, Time> earliest_by_host;
  for (const RankRecord& rank : job.ranks) {
    const RankState& state = states[rank.rank];
    const Time seen = last_seen(rank);
    latest = std::max(latest, seen);
    all_seen.push_back(state.is_alive() ? end_of_time : seen);
    exits += rank.life.exit.has_value();
    if (state.failed_at != 0)
      first_failure = std::min(first_failure, clocks.to_job(job.index_of(rank), state.failed_at));
    stops[rank.rank].outlived_data =
        !state.is_gone() && !state.is_alive() && std::ranges::any_of(rank.memberships, [&](const Membership& member) {
          return last_collective[member.comm] > seen + unseen_time(rank) + clock_error;
        });
    if (!may_have_stopped(state) || stops[rank.rank].outlived_data) continue;
    // Signs of life are not in step, so ranks that stopped together were last seen some time apart.
    const Time together = seen + unseen_time(rank) / 2;
    earliest = std::min(earliest, together);
    Time& on_host = earliest_by_host.try_emplace(rank.host, together).first->second;
    on_host = std::min(on_host, together);
  }
  std::ranges::sort(all_seen);

  for (const RankRecord& rank : job.ranks) {
    Stop& stop = stops[rank.rank];
    const Time seen = last_seen(rank);
    stop.outlived_by = latest - seen;
    stop.saw_failure = seen >= first_failure;
    if (!may_have_stopped(states[rank.rank]) || stop.outlived_data) continue;
    const auto survivors = static_cast<std::size_t>(
        all_seen.end() - std::ranges::upper_bound(all_seen, seen + unseen_time(rank) + clock_error));
    // Ranks that are killed leave no mark of exit, so the few that have one ended by themselves.
    const bool is_lone_exit = rank.life.exit && 2 * exits <= job.ranks.size();
    const bool is_first_of_job = seen <= earliest + clock_error && (survivors > 0 || is_lone_exit);
    // A launcher may kill the ranks of one host at once, and leave the other hosts waiting.
    const bool is_first_of_host = seen <= earliest_by_host[rank.host] && 2 * survivors >= job.ranks.size();
    stop.is_first = is_first_of_job || is_first_of_host;
  }
  return stops;
}

}  // namespace hccl_diag::collectives::hang
