#include "formats/ascend_logs/logged_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/ascend_logs/log_time.hpp"

namespace hccl_diag::collectives::logs {
namespace {

/// Hosts' clocks and ranks' starts may differ by this much.
constexpr Time job_slack = 10 * minute;

/// Processes that are known to be of one job.
struct Group {
  LoggedJob job;
  /// What only one value can be within a job, such as the pid of rank 3.
  std::map<std::string, std::string> claims;
  Time started = end_of_time;  ///< The first start of a process, if any is told.
  Time ended = 0;              ///< When it failed or finished. 0 if it may have run on in silence.
  Time op_timeout = default_op_timeout;

  void add(Process process, std::size_t number) {
    const std::string pid = std::to_string(process.pid);
    claims.emplace(fmt::format("writer {}", process.writer), std::to_string(number));
    if (process.world_size != 0) claims.emplace("size", std::to_string(process.world_size));
    if (process.pid != 0 && process.rank != no_rank) claims.emplace(fmt::format("rank {}", process.rank), pid);
    if (process.is_plog && process.card.physical && !process.memberships.empty()) {
      const std::string& host = process.card.server.empty() ? process.origin : process.card.server;
      claims.emplace(fmt::format("card {} {}", host, *process.card.physical), pid);
    }
    for (const CommMembership& membership : process.memberships) {
      if (is_world_name(membership.name) && !membership.root.empty()) claims.emplace("root", membership.root);
    }
    for (const Entry& entry : process.reports) {
      const bool is_failure = entry.kind == Entry::Kind::report && entry.report <= Report::Kind::link_error;
      if (is_failure) ended = std::max(ended, entry.order);
      job.has_reports = job.has_reports || is_failure;
    }
    if (process.has_left_in_order()) ended = std::max(ended, process.period.end);
    if (process.started != 0) started = std::min(started, process.started);
    op_timeout = std::max(op_timeout, process.op_timeout);
    job.period.include(process.period);
    job.processes.push_back(std::move(process));
  }

  Time begin() const { return started != end_of_time ? started : job.period.begin; }

  /// `later` does not begin before this one.
  bool may_include(const Group& later) const {
    const auto is_disputed = [&](const auto& claim) {
      const auto own = claims.find(claim.first);
      return own != claims.end() && own->second != claim.second;
    };
    if (std::ranges::any_of(later.claims, is_disputed)) return false;
    if (job.period.empty() || later.job.period.empty()) return true;
    if (later.started != end_of_time) return later.started <= std::min(started, job.period.end) + job_slack;
    return ended == 0 || later.begin() <= ended + op_timeout + job_slack;
  }

  void absorb(Group other) {
    claims.merge(other.claims);
    started = std::min(started, other.started);
    ended = std::max(ended, other.ended);
    op_timeout = std::max(op_timeout, other.op_timeout);
    job.has_reports = job.has_reports || other.job.has_reports;
    job.period.include(other.job.period);
    std::ranges::move(other.job.processes, std::back_inserter(job.processes));
  }
};

std::vector<Group> group_by_marks(std::vector<Process> processes) {
  std::vector<std::size_t> leaders(processes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t index) {
    while (leaders[index] != index) index = leaders[index] = leaders[leaders[index]];
    return index;
  };
  std::map<std::string, std::size_t> first_with_mark;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    for (const std::string& mark : processes[index].job_marks) {
      const std::size_t other = leader_of(first_with_mark.try_emplace(mark, index).first->second);
      leaders[leader_of(index)] = other;
    }
  }
  std::vector<Group> groups(processes.size());
  for (std::size_t index = 0; index < processes.size(); ++index) {
    groups[leader_of(index)].add(std::move(processes[index]), index);
  }
  std::erase_if(groups, [](const Group& group) { return group.job.processes.empty(); });
  return groups;
}

}  // namespace

std::vector<LoggedJob> jobs_of(std::vector<Process> processes) {
  std::vector<Group> groups = group_by_marks(std::move(processes));
  std::ranges::stable_sort(groups, {}, &Group::begin);
  std::vector<Group> merged;
  for (Group& group : groups) {
    // Few jobs run at once on the hosts of one directory.
    const auto oldest = merged.rbegin() + std::min<std::ptrdiff_t>(std::ssize(merged), 16);
    const auto same = std::find_if(merged.rbegin(), oldest, [&](const Group& job) { return job.may_include(group); });
    if (same != oldest) {
      same->absorb(std::move(group));
    } else {
      merged.push_back(std::move(group));
    }
  }

  // An error of some process that never communicated makes no job, unless there is nothing else.
  const auto is_job = [](const Group& group) {
    return group.job.has_reports || std::ranges::any_of(group.job.processes, [](const Process& process) {
             return !process.memberships.empty() || process.rank != no_rank;
           });
  };
  const bool has_job = std::ranges::any_of(merged, is_job);
  std::vector<LoggedJob> jobs;
  for (Group& group : merged) {
    if (!has_job || is_job(group)) jobs.push_back(std::move(group.job));
  }
  return jobs;
}

}  // namespace hccl_diag::collectives::logs
