#include "formats/capture/attempts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "formats/capture/identity.hpp"
#include "io/output/human.hpp"
#include "io/parallel.hpp"

namespace hccl_diag::collectives {
namespace {

/// How long after all others have ended a process may start and still be one of them.
constexpr Time same_host_allowance = 60 * second;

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

Cohorts split_by_launcher(std::span<const RecordedProcess> processes, const std::vector<std::size_t>& chosen) {
  using LaunchersWord = std::tuple<std::string_view, std::uint32_t, std::uint32_t>;
  std::map<LaunchersWord, std::map<std::string_view, Cohorts>> sorted;
  for (const std::size_t index : chosen) {
    const ProcessInfo& info = processes[index].info;
    sorted[{info.run, info.attempt, info.world_size}][info.host].push_back(Cohort::of(processes, index));
  }

  Cohorts cohorts;
  for (const auto& [word, by_host] : sorted) {
    for (Cohort& cohort : join_hosts(by_host)) {
      const auto same = std::ranges::find_if(
          cohorts, [&](const Cohort& earlier) { return differ_only_in_count(earlier, cohort, processes); });
      (same == cohorts.end() ? cohorts.emplace_back() : *same).absorb(cohort);
    }
  }
  return cohorts;
}

/// One srun for each host gives each host another step of one Slurm job.
std::string_view run_without_step(std::string_view run) {
  return run.starts_with("slurm-") ? run.substr(0, run.find('.')) : run;
}

AttemptMembers members_of(Cohort cohort, std::span<const RecordedProcess> processes, const CommsByProcess& comms) {
  const ProcessInfo& last = processes[cohort.processes.back()].info;
  AttemptMembers members{.attempt = {.run = last.run,
                                     .restarts = last.attempt,
                                     .processes = static_cast<std::uint32_t>(cohort.processes.size()),
                                     .period = cohort.period},
                         .is_by_communicators = comms.contains(cohort.processes.front())};
  if (members.is_by_communicators) members.numbering = number_ranks(processes, cohort, comms);
  for (const std::size_t index : cohort.processes) {
    const ProcessInfo& info = processes[index].info;
    // A launcher that did not number these processes may have counted others.
    const bool is_in_doubt = members.is_by_communicators && (info.rank == no_rank || !members.numbering.ranks.empty());
    if (!is_in_doubt) members.world_size = std::max(members.world_size, info.world_size);
  }
  if (!members.numbering.ranks.empty()) {
    members.notes.push_back(fmt::format("No launcher gave each process a rank of its own, so they are numbered by {}.",
                                        members.numbering.basis));
  }
  std::ranges::sort(cohort.processes, {},
                    [&](std::size_t index) { return members.rank_of(index, processes[index].ranks.front()); });
  members.processes = std::move(cohort.processes);
  return members;
}

/// An attempt belongs to the job whose last attempt it follows, and begins a job of its own if all are still running.
void number_jobs(std::vector<AttemptMembers>& attempts, const Cohorts& cohorts,
                 std::span<const RecordedProcess> processes) {
  std::vector<std::size_t> last_of_job;
  for (std::size_t at = 0; at < attempts.size(); ++at) {
    Attempt& attempt = attempts[at].attempt;
    const auto job = std::ranges::find_if(last_of_job, [&](std::size_t last) {
      const Attempt& earlier = attempts[last].attempt;
      return (earlier.run == attempt.run && earlier.restarts < attempt.restarts) ||
             !lived_together(cohorts[last], cohorts[at], processes);
    });
    attempt.number = static_cast<std::uint32_t>(at + 1);
    attempt.job = static_cast<std::uint32_t>(job - last_of_job.begin() + 1);
    (job == last_of_job.end() ? last_of_job.emplace_back() : *job) = at;
  }
  if (last_of_job.size() < 2) return;
  for (AttemptMembers& members : attempts) {
    members.notes.push_back(
        fmt::format("The input holds {} that ran at the same time. This is job {} alone; --attempt takes another.",
                    counted(last_of_job.size(), "separate job"), members.attempt.job));
  }
}

}  // namespace

Rank AttemptMembers::rank_of(std::size_t process, Rank claimed) const {
  if (numbering.ranks.empty()) return claimed;
  const auto found = numbering.ranks.find({process, claimed});
  return found == numbering.ranks.end() ? no_rank : found->second;
}

std::vector<AttemptMembers> split_into_attempts(std::span<const RecordedProcess> processes,
                                                const CommReader& read_comms) {
  std::map<std::string_view, std::vector<std::size_t>> by_run;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    by_run[run_without_step(processes[index].info.run)].push_back(index);
  }

  Cohorts cohorts;
  CommsByProcess comms;
  for (const auto& entry : by_run) {
    const std::vector<std::size_t>& run = entry.second;
    const bool is_in_doubt = launcher_is_in_doubt(processes, run);
    if (is_in_doubt) {
      for (const std::size_t index : run) comms.try_emplace(index);
      parallel_for(run.size(), [&](std::size_t at) { comms.at(run[at]) = read_comms(processes[run[at]]); });
    }
    const Cohorts found =
        is_in_doubt ? split_by_communicators(processes, run, comms) : split_by_launcher(processes, run);
    cohorts.insert(cohorts.end(), found.begin(), found.end());
  }
  sort_by_start(cohorts);

  std::vector<AttemptMembers> attempts;
  for (const Cohort& cohort : cohorts) attempts.push_back(members_of(cohort, processes, comms));
  number_jobs(attempts, cohorts, processes);
  return attempts;
}

}  // namespace hccl_diag::collectives
