#include "formats/ascend_logs/log_source.hpp"

#include <algorithm>
#include <map>

#include "formats/ascend_logs/log_file.hpp"
#include "formats/ascend_logs/log_time.hpp"
#include "formats/ascend_logs/logged_jobs.hpp"
#include "formats/ascend_logs/logged_reports.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/parallel.hpp"
#include "io/wall_clock.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives {
namespace {

using logs::LoggedJob;

std::vector<LoggedJob> read_logged_jobs(const InputFiles& all, const WarningSink& warn) {
  InputFiles files = all;
  if (files.size() > 1) std::erase_if(files, [](const auto& file) { return logs::is_named_as_no_log(file->path()); });
  std::vector<std::vector<logs::Writer>> by_file(files.size());
  Progress progress("Reading logs", files.size());
  parallel_for(files.size(), [&](std::size_t index) {
    by_file[index] = logs::read_log_file(*files[index], warn);
    progress.advance();
  });
  std::vector<logs::Writer> writers;
  for (std::vector<logs::Writer>& some : by_file) std::ranges::move(some, std::back_inserter(writers));
  // Any job's output has ranks in front of its lines.
  if (std::ranges::all_of(writers, [](const logs::Writer& writer) { return writer.entries.empty(); })) return {};
  return logs::jobs_of(logs::processes_of(std::move(writers), logs::from_epoch(wall_clock_now())));
}

Period epoch_period(const Period& written) {
  return written.empty() ? written : Period{logs::to_epoch(written.begin), logs::to_epoch(written.end)};
}

void add_notes(const std::vector<logs::Process>& processes, Job& job) {
  Time resumed = 0;
  for (const logs::Process& process : processes) resumed = std::max(resumed, process.resumed);
  if (resumed == 0) return;
  job.notes.push_back(fmt::format("The job recovered at {}, so the errors before that are left out.",
                                  format_date_time(logs::to_epoch(resumed))));
}

Job job_of_logs(std::vector<logs::Process> processes) {
  const logs::World world = logs::identify(processes);
  const auto reports = std::make_shared<Reports>(logs::reports_of(processes, world));
  std::vector<UnmatchedRank> ranks;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    const ReportedProcess& process = reports->processes[index];
    if (process.rank == no_rank) continue;
    RankRecord& record = ranks.emplace_back().record;
    record.rank = process.rank;
    record.host = process.host;
    record.pid = process.pid;
    record.period = epoch_period(processes[index].period);
    record.damaged = process.is_damaged;
  }
  Job job = assemble_job(std::move(ranks), world.size);
  job.format = Format::logs;
  job.has.signs_of_life = false;
  job.has.unfinished_calls = false;
  job.reports = reports;
  if (world.name && !logs::is_world_name(*world.name)) {
    job.notes.push_back(
        fmt::format("The logs name no default group, so ranks are those of the largest one, {}.", *world.name));
  }
  add_notes(processes, job);
  return job;
}

class LogSource final : public JobSource {
 public:
  explicit LogSource(std::vector<LoggedJob> jobs) : jobs_(std::move(jobs)) {}

  Job load(const Selection& selection) const override {
    if (selection.depth != Depth::newest) fail("logs hold no times of ops; `hccl-diag hang` reads them");
    if (selection.has_window()) fail("logs are read to their end; --attempt chooses among the jobs in them");
    const std::uint32_t number = selection.attempt.value_or(latest());
    if (number == 0 || number > jobs_.size()) fail("--attempt: the logs hold {}", counted(jobs_.size(), "job"));
    Job job = job_of_logs(jobs_[number - 1].processes);
    job.period = epoch_period(jobs_[number - 1].period);
    job.attempt = number;
    for (const LoggedJob& one : jobs_) {
      job.attempts.push_back({.number = static_cast<std::uint32_t>(job.attempts.size() + 1),
                              .processes = static_cast<std::uint32_t>(one.processes.size()),
                              .period = epoch_period(one.period)});
    }
    if (jobs_.size() > 1) {
      job.notes.push_back(
          fmt::format("The logs hold {} jobs. This is number {}; --attempt chooses another.", jobs_.size(), number));
    }
    return job;
  }

 private:
  /// The last to start, unless another one failed after that and it did not.
  std::uint32_t latest() const {
    const LoggedJob& last = jobs_.back();
    for (std::size_t number = jobs_.size(); number > 0; --number) {
      const LoggedJob& job = jobs_[number - 1];
      if (job.has_reports && (&job == &last || job.period.end >= last.period.begin))
        return static_cast<std::uint32_t>(number);
    }
    return static_cast<std::uint32_t>(jobs_.size());
  }

  std::vector<LoggedJob> jobs_;
};

/// Gives the logged processes the ranks that `job` has for their pids. Returns whether they are of that job.
bool match_processes(std::vector<logs::Process>& processes, const Period& period, const Job& job) {
  // Logs have no time zone.
  constexpr Time zones = logs::minute * 60 * 26;
  if (!period.empty() && !job.period.empty() && !Period{period.begin - zones, period.end + zones}.overlaps(job.period))
    return false;
  std::multimap<std::uint32_t, Rank> ranks;
  for (const RankRecord& rank : job.ranks) {
    if (rank.pid != 0) ranks.emplace(rank.pid, rank.rank);
  }
  bool has_same_pid = false;
  for (logs::Process& process : processes) {
    const RankRecord* record = job.find_rank(process.rank);
    if (process.world_size != 0 && process.world_size < job.world_size) return false;
    if (record != nullptr && record->pid != 0 && process.pid != 0 && record->pid != process.pid) return false;
    if (process.rank == no_rank && ranks.count(process.pid) == 1) process.rank = ranks.find(process.pid)->second;
    has_same_pid = has_same_pid || ranks.contains(process.pid);
  }
  return has_same_pid || ranks.empty() || std::ranges::all_of(processes, [](const auto& one) { return one.pid == 0; });
}

class SourceWithLogs final : public JobSource {
 public:
  SourceWithLogs(std::unique_ptr<JobSource> source, std::vector<LoggedJob> jobs)
      : source_(std::move(source)), jobs_(std::move(jobs)) {}

  Job load(const Selection& selection) const override {
    Job job = source_->load(selection);
    if (selection.depth != Depth::newest || selection.has_window()) return job;
    std::optional<LoggedJob> best;
    const auto distance = [&](const LoggedJob& one) {
      const Period common = epoch_period(one.period).intersection(job.period);
      return common.empty() ? common.begin - common.end : 0;
    };
    for (LoggedJob one : jobs_) {
      if (best && distance(one) > distance(*best)) continue;
      if (match_processes(one.processes, epoch_period(one.period), job)) best = std::move(one);
    }
    if (!best) {
      job.notes.emplace_back("The logs are of another job, by their pids or their times, and were left out.");
      return job;
    }
    add_notes(best->processes, job);
    const logs::World world = logs::identify(best->processes);
    job.reports = std::make_shared<Reports>(logs::reports_of(best->processes, world));
    return job;
  }

 private:
  std::unique_ptr<JobSource> source_;
  std::vector<LoggedJob> jobs_;
};

}  // namespace

std::unique_ptr<JobSource> open_logs(const InputFiles& files, const WarningSink& warn) {
  std::vector<LoggedJob> jobs = read_logged_jobs(files, warn);
  return jobs.empty() ? nullptr : std::make_unique<LogSource>(std::move(jobs));
}

std::unique_ptr<JobSource> with_logs(std::unique_ptr<JobSource> source, const InputFiles& files,
                                     const WarningSink& warn) {
  std::vector<LoggedJob> jobs = read_logged_jobs(files, warn);
  if (jobs.empty()) return source;
  return std::make_unique<SourceWithLogs>(std::move(source), std::move(jobs));
}

}  // namespace hccl_diag::collectives
