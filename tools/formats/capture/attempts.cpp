#include "formats/capture/attempts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

namespace hccl_diag::collectives {
namespace {

/// How long after all others have ended a process may start and still be one of them.
constexpr Time same_host_allowance = 60 * second;
/// Hosts' clocks may differ by this much.
constexpr Time clock_allowance = 120 * second;

/// Processes that are known to belong together.
struct Cohort {
  std::vector<std::size_t> processes;
  std::set<Rank> ranks;
  Period period;

  bool shares_a_rank_with(const Cohort& other) const {
    return std::ranges::any_of(other.ranks, [&](Rank rank) { return ranks.contains(rank); });
  }
  void absorb(const Cohort& other) {
    processes.insert(processes.end(), other.processes.begin(), other.processes.end());
    ranks.insert(other.ranks.begin(), other.ranks.end());
    period.include(other.period);
  }
};
using Cohorts = std::vector<Cohort>;

void sort_by_start(Cohorts& cohorts) {
  std::ranges::stable_sort(cohorts, {}, [](const Cohort& cohort) { return cohort.period.begin; });
}

/// A rank that comes again shows that a restart lies between its two starts. It is put at the longest pause there.
Cohorts join_by_time(Cohorts parts, Time allowance) {
  sort_by_start(parts);
  const auto pause_before = [&](std::size_t at) { return parts[at].period.begin - parts[at - 1].period.begin; };
  std::vector<std::size_t> firsts = {0};
  std::unordered_map<Rank, std::size_t> last_seen;
  Time latest_end = parts.front().period.end;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (parts[at].period.begin > latest_end && parts[at].period.begin - latest_end > allowance) firsts.push_back(at);
    latest_end = std::max(latest_end, parts[at].period.end);
    for (const Rank rank : parts[at].ranks) {
      const auto [seen, is_new] = last_seen.try_emplace(rank, at);
      if (!is_new && seen->second >= firsts.back()) {
        std::size_t cut = at;
        for (std::size_t other = seen->second + 1; other < at; ++other) {
          if (pause_before(other) > pause_before(cut)) cut = other;
        }
        firsts.push_back(cut);
      }
      seen->second = at;
    }
  }

  Cohorts joined;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (joined.size() < firsts.size() && firsts[joined.size()] == at) joined.emplace_back();
    joined.back().absorb(parts[at]);
  }
  return joined;
}

/// Where every host saw the same starts, their order matches them up, even if restarts come faster than clocks differ.
std::optional<Cohorts> join_by_order(const std::vector<Cohorts>& hosts) {
  Cohorts joined(hosts.front().size());
  for (const Cohorts& host : hosts) {
    if (host.size() != joined.size()) return std::nullopt;
    for (std::size_t turn = 0; turn < host.size(); ++turn) {
      const auto [earlier, later] = std::minmax(host[turn].period.begin, hosts.front()[turn].period.begin);
      if (later - earlier > clock_allowance || joined[turn].shares_a_rank_with(host[turn])) return std::nullopt;
      joined[turn].absorb(host[turn]);
    }
  }
  return joined;
}

Cohorts join_hosts(const std::map<std::string_view, Cohorts>& processes_by_host) {
  std::vector<Cohorts> hosts;
  hosts.reserve(processes_by_host.size());
  for (const auto& [name, processes] : processes_by_host) hosts.push_back(join_by_time(processes, same_host_allowance));
  if (std::optional<Cohorts> joined = join_by_order(hosts)) return std::move(*joined);
  Cohorts all;
  for (const Cohorts& host : hosts) all.insert(all.end(), host.begin(), host.end());
  return join_by_time(std::move(all), clock_allowance);
}

/// torchrun counts a restart only on the hosts where a worker failed, so one attempt can have several counts.
bool differ_only_in_count(const Cohort& a, const Cohort& b, std::span<const RecordedProcess> processes) {
  const ProcessInfo& first = processes[a.processes.front()].info;
  const ProcessInfo& other = processes[b.processes.front()].info;
  const Time overlap = a.period.intersection(b.period).length();
  return first.run == other.run && first.world_size == other.world_size && first.attempt != other.attempt &&
         first.host != other.host && overlap > std::min(a.period.length(), b.period.length()) / 2 &&
         !a.shares_a_rank_with(b);
}

}  // namespace

std::vector<AttemptMembers> split_into_attempts(std::span<const RecordedProcess> processes) {
  using LaunchersWord = std::tuple<std::string_view, std::uint32_t, std::uint32_t>;
  std::map<LaunchersWord, std::map<std::string_view, Cohorts>> sorted;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    const RecordedProcess& process = processes[index];
    sorted[{process.info.run, process.info.attempt, process.info.world_size}][process.info.host].push_back(
        {.processes = {index}, .ranks = {process.ranks.begin(), process.ranks.end()}, .period = process.period});
  }

  Cohorts cohorts;
  for (const auto& [word, by_host] : sorted) {
    for (Cohort& cohort : join_hosts(by_host)) {
      const auto same = std::ranges::find_if(
          cohorts, [&](const Cohort& earlier) { return differ_only_in_count(earlier, cohort, processes); });
      (same == cohorts.end() ? cohorts.emplace_back() : *same).absorb(cohort);
    }
  }
  sort_by_start(cohorts);

  std::vector<AttemptMembers> attempts;
  for (Cohort& cohort : cohorts) {
    const ProcessInfo& last = processes[cohort.processes.back()].info;
    const Attempt attempt{.number = static_cast<std::uint32_t>(attempts.size() + 1),
                          .run = last.run,
                          .restarts = last.attempt,
                          .processes = static_cast<std::uint32_t>(cohort.processes.size()),
                          .period = cohort.period};
    std::ranges::sort(cohort.processes, {}, [&](std::size_t index) { return processes[index].ranks.front(); });
    attempts.push_back({attempt, std::move(cohort.processes)});
  }
  return attempts;
}

}  // namespace hccl_diag::collectives
