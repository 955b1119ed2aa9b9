#include "formats/capture/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace hccl_diag::collectives {
namespace {

/// What is equal on all members of a communicator. Independent jobs may have the same.
struct CommKey {
  std::uint32_t size = 0;
  std::string_view name;

  static CommKey of(const CommInfo& comm) { return {comm.size, comm.name}; }
  auto operator<=>(const CommKey&) const = default;
};

bool overlap_on_different_clocks(const Period& a, const Period& b) {
  return a.intersection(b).length() > std::min(clock_allowance, std::min(a.length(), b.length()) / 2);
}

bool overlap_in_life(const RecordedProcess& a, const RecordedProcess& b) {
  return a.info.host == b.info.host ? a.period.intersection(b.period).length() > 0
                                    : overlap_on_different_clocks(a.period, b.period);
}

std::size_t count_claims(std::span<const RecordedProcess> processes, const Cohort& cohort) {
  std::size_t claims = 0;
  for (const std::size_t index : cohort.processes) claims += processes[index].ranks.size();
  return claims;
}

/// Reasons to take two processes for members of one communicator, the strongest first.
enum class Tie : std::uint8_t { host_and_recording, recording, time, nearly_time };

/// Joins processes into jobs, one communicator at a time.
class JobJoiner {
 public:
  JobJoiner(std::span<const RecordedProcess> processes, const std::vector<std::size_t>& run) : processes_(processes) {
    for (const std::size_t index : run) {
      jobs_[index] = Cohort::of(processes, index);
      job_of_[index] = index;
    }
  }

  const std::map<std::size_t, Cohort>& jobs() const { return jobs_; }

  /// Takes each process's rank in communicators that look alike. Those that have the same rank stay apart.
  void join(const std::vector<std::pair<std::size_t, Rank>>& ranks) {
    std::map<std::size_t, Cohort> by_job;
    for (const auto& [index, rank] : ranks)
      by_job[job_of_.at(index)].absorb({{index}, {rank}, processes_[index].period});
    Cohorts parts;
    for (auto& [job, part] : by_job) parts.push_back(std::move(part));
    sort_by_start(parts);
    for (const Tie tie : {Tie::host_and_recording, Tie::recording, Tie::time, Tie::nearly_time}) {
      Cohorts joined;
      for (const Cohort& part : parts) {
        const auto match = std::find_if(joined.rbegin(), joined.rend(), [&](const Cohort& earlier) {
          return are_tied(earlier, part, tie) && !earlier.shares_a_rank_with(part);
        });
        if (match != joined.rend()) merge(match->processes.front(), part.processes.front());
        (match == joined.rend() ? joined.emplace_back() : *match).absorb(part);
      }
      parts = std::move(joined);
    }
  }

 private:
  bool are_tied(const Cohort& earlier, const Cohort& later, Tie tie) const {
    const ProcessInfo& a = processes_[earlier.processes.front()].info;
    const ProcessInfo& b = processes_[later.processes.front()].info;
    const bool same_host = a.host == b.host;
    if (same_host && a.attempt != b.attempt) return false;
    if (tie == Tie::host_and_recording && (!same_host || a.run != b.run)) return false;
    if (tie <= Tie::recording && a.recording != b.recording) return false;
    // A process that is killed has lived up to a heartbeat longer than its files say.
    const Time allowance = tie != Tie::nearly_time ? 0 : same_host ? second : clock_allowance;
    return later.period.begin <= earlier.period.end + allowance;
  }

  void merge(std::size_t process, std::size_t other_process) {
    const std::size_t kept = job_of_.at(process);
    const auto gone = jobs_.extract(job_of_.at(other_process));
    for (const std::size_t index : gone.mapped().processes) job_of_[index] = kept;
    jobs_.at(kept).absorb(gone.mapped());
  }

  std::span<const RecordedProcess> processes_;
  std::map<std::size_t, Cohort> jobs_;
  std::map<std::size_t, std::size_t> job_of_;
};

/// One rank of a process.
struct Claim {
  std::size_t process = 0;
  Rank rank = 0;
  std::uint32_t device = 0;
};

/// The rank in one communicator of each claim that has one, by the claim's place.
using CommRanks = std::map<std::size_t, Rank>;

bool can_number(const CommKey& key, const CommRanks& ranks, std::size_t claims) {
  std::set<Rank> distinct;
  for (const auto& [claim, rank] : ranks) distinct.insert(rank);
  return key.size >= claims && distinct.size() == ranks.size();
}

}  // namespace

bool lived_together(const Cohort& a, const Cohort& b, std::span<const RecordedProcess> processes) {
  if (!a.period.overlaps(b.period)) return false;
  std::map<std::string_view, std::pair<Period, Period>> by_host;
  for (const std::size_t index : a.processes)
    by_host[processes[index].info.host].first.include(processes[index].period);
  for (const std::size_t index : b.processes)
    by_host[processes[index].info.host].second.include(processes[index].period);
  bool share_a_host = false;
  for (const auto& [host, periods] : by_host) {
    if (periods.first.intersection(periods.second).length() > 0) return true;
    share_a_host = share_a_host || (!periods.first.empty() && !periods.second.empty());
  }
  return !share_a_host && overlap_on_different_clocks(a.period, b.period);
}

bool launcher_is_in_doubt(std::span<const RecordedProcess> processes, std::vector<std::size_t> run) {
  std::ranges::sort(run, {}, [&](std::size_t index) { return processes[index].period.begin; });
  // Of those that began earlier, only the one that ended last needs a look.
  const RecordedProcess* last_of_run = nullptr;
  std::map<std::pair<std::uint32_t, Rank>, const RecordedProcess*> last_of_rank;
  for (const std::size_t index : run) {
    const RecordedProcess& process = processes[index];
    const auto succeed = [&](const RecordedProcess*& last) {
      if (last == nullptr || last->period.end < process.period.end) last = &process;
    };
    if (last_of_run != nullptr && last_of_run->info.run != process.info.run && overlap_in_life(*last_of_run, process)) {
      return true;
    }
    succeed(last_of_run);
    for (const Rank rank : process.ranks) {
      const RecordedProcess*& last = last_of_rank[{process.info.attempt, rank}];
      if (last != nullptr && overlap_in_life(*last, process)) return true;
      succeed(last);
    }
  }
  return false;
}

Cohorts split_by_communicators(std::span<const RecordedProcess> processes, const std::vector<std::size_t>& run,
                               const CommsByProcess& comms) {
  using Ranks = std::vector<std::pair<std::size_t, Rank>>;
  // The largest come first: once they have told the jobs apart, smaller ones of one name cannot mix them.
  std::map<std::pair<CommKey, std::uint64_t>, Ranks, std::greater<>> by_comm;
  for (const std::size_t index : run) {
    for (const CommInfo& comm : comms.at(index)) {
      // Equal identities are surer than equal names, but older captures and crash rings have none.
      if (comm.identity != 0) by_comm[{CommKey::of(comm), comm.identity}].emplace_back(index, comm.rank);
      by_comm[{CommKey::of(comm), 0}].emplace_back(index, comm.rank);
    }
  }
  JobJoiner joiner(processes, run);
  for (const auto& [key, ranks] : by_comm) joiner.join(ranks);

  // A launcher's ranks are like those of one more communicator, unless they repeat within a job.
  std::map<std::uint32_t, Ranks> by_world_size;
  for (const auto& [number, job] : joiner.jobs()) {
    if (count_claims(processes, job) != job.ranks.size()) continue;
    for (const std::size_t index : job.processes) {
      const ProcessInfo& info = processes[index].info;
      if (info.rank < info.world_size) by_world_size[info.world_size].emplace_back(index, info.rank);
    }
  }
  for (const auto& [size, ranks] : by_world_size) joiner.join(ranks);

  // A process that has no communicator yet is no job of its own, if one ran beside it.
  Cohorts jobs;
  Cohorts idle;
  for (const auto& [number, job] : joiner.jobs()) {
    const bool is_idle = std::ranges::all_of(job.processes, [&](std::size_t at) { return comms.at(at).empty(); });
    (is_idle ? idle : jobs).push_back(job);
  }
  const std::size_t with_comms = jobs.size();
  for (const Cohort& each : idle) {
    const auto end = jobs.begin() + static_cast<std::ptrdiff_t>(with_comms);
    const auto beside = std::find_if(jobs.begin(), end, [&](const Cohort& job) {
      const std::vector<CommInfo>& own = comms.at(job.processes.front());
      const auto has_room = [&](const CommInfo& comm) {
        return comm.size >= job.processes.size() + each.processes.size();
      };
      return std::ranges::any_of(own, has_room) && lived_together(job, each, processes);
    });
    (beside == end ? jobs.emplace_back() : *beside).absorb(each);
  }
  return jobs;
}

Numbering number_ranks(std::span<const RecordedProcess> processes, const Cohort& job, const CommsByProcess& comms) {
  if (count_claims(processes, job) == job.ranks.size()) return {};
  std::vector<Claim> claims;
  for (const std::size_t index : job.processes) {
    for (const Rank rank : processes[index].ranks) {
      const auto own = std::ranges::find(comms.at(index), rank, &CommInfo::global_rank);
      claims.push_back({index, rank, own == comms.at(index).end() ? UINT32_MAX : own->device});
    }
  }
  std::ranges::sort(claims, {}, [&](const Claim& claim) {
    // The length comes first so that node10 follows node9.
    const ProcessInfo& info = processes[claim.process].info;
    return std::tuple(info.host.size(), std::string_view(info.host), claim.device, info.pid, info.id, claim.rank);
  });

  std::map<CommKey, CommRanks> by_comm;
  for (std::size_t at = 0; at < claims.size(); ++at) {
    for (const CommInfo& comm : comms.at(claims[at].process)) {
      if (comm.global_rank == claims[at].rank) by_comm[CommKey::of(comm)].try_emplace(at, comm.rank);
    }
  }
  Numbering numbering{.basis = "host and card"};
  CommRanks given;
  bool is_default_group = false;
  for (const auto& [key, ranks] : by_comm) {
    const bool is_default = key.name == "group_name_0";
    if (std::pair(is_default, ranks.size()) <= std::pair(is_default_group, given.size())) continue;
    if (!can_number(key, ranks, claims.size())) continue;
    given = ranks;
    is_default_group = is_default;
    numbering.basis = fmt::format("their ranks in {}", key.name);
  }

  std::set<Rank> taken;
  for (const auto& [at, rank] : given) taken.insert(rank);
  Rank next = 0;
  for (std::size_t at = 0; at < claims.size(); ++at) {
    while (taken.contains(next)) ++next;
    numbering.ranks[{claims[at].process, claims[at].rank}] = given.contains(at) ? given[at] : next++;
  }
  if (!given.empty() && given.size() < claims.size()) numbering.basis += ", and those not in it by host and card";
  return numbering;
}

}  // namespace hccl_diag::collectives
