#include "analysis/coverage/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/output/human.hpp"
#include "job/reports.hpp"

namespace hccl_diag::collectives {
namespace {

std::string describe_period(const Period& period) {
  return fmt::format("{} from {}", format_duration(static_cast<double>(period.length())),
                     format_date_time(period.begin));
}

/// Hosts' clocks differ, so the time from the earliest reading to the latest may be far longer than the job.
Period period_without_offsets(const Job& job) {
  std::map<std::string_view, Period> by_host;
  for (const RankRecord& rank : job.ranks) by_host[rank.host].include(rank.period);
  if (by_host.size() < 2) return job.period;
  Period longest;
  for (const auto& [host, period] : by_host) {
    if (period.length() > longest.length()) longest = period;
  }
  // The first rank's clock is the job's.
  const Period first = by_host[job.ranks[0].host];
  if (first.length() > longest.length() / 2) return {first.end - longest.length(), first.end};
  return longest.empty() ? job.period : longest;
}

void add_loss_caveat(const Job& job, std::uint64_t Loss::*counter, std::string_view unit, std::string_view fate,
                     std::vector<std::string>& caveats) {
  std::vector<Rank> ranks;
  std::set<std::string_view> processes;
  std::uint64_t total = 0;
  for (const RankRecord& rank : job.ranks) {
    if (rank.loss.*counter == 0) continue;
    ranks.push_back(rank.rank);
    if (rank.source.empty() || processes.insert(rank.source).second) total += rank.loss.*counter;
  }
  if (total != 0) caveats.push_back(fmt::format("On {}, {} {}.", format_ranks(ranks), counted(total, unit), fate));
}

void add_gap_caveat(const Job& job, Gap::Cause cause, std::string_view what, std::vector<std::string>& caveats) {
  std::vector<Rank> ranks;
  Period span;
  std::size_t most = 0;
  for (const RankRecord& rank : job.ranks) {
    std::size_t count = 0;
    for (const Gap& gap : rank.gaps) {
      if (gap.cause != cause) continue;
      span.include(gap.period);
      ++count;
    }
    if (count != 0) ranks.push_back(rank.rank);
    most = std::max(most, count);
  }
  if (ranks.empty()) return;
  caveats.push_back(fmt::format("{} on {}{} from {} {}.", what, format_ranks(ranks),
                                most > 1 ? fmt::format(", {} times", most) : "", format_date_time(span.begin),
                                span.end == end_of_time ? "on" : "to " + format_date_time(span.end)));
}

void add_rotation_caveat(const Job& job, std::vector<std::string>& caveats) {
  std::vector<Rank> ranks;
  for (const RankRecord& rank : job.ranks) {
    if (rank.lacks_beginning) ranks.push_back(rank.rank);
  }
  if (ranks.empty()) return;
  caveats.push_back(fmt::format("The oldest segments of {} are gone; HCCL_DIAG_MAX_BYTES sets how much is kept.",
                                format_ranks(ranks)));
}

std::uint32_t count_jobs(const Job& job) {
  return job.attempts.empty() ? 1 : std::ranges::max_element(job.attempts, {}, &Attempt::job)->job;
}

}  // namespace

std::string describe_job(const Job& job) {
  std::set<std::string_view> hosts;
  for (const RankRecord& rank : job.ranks) {
    if (!rank.host.empty()) hosts.insert(rank.host);
  }
  std::string text = counted(job.world_size, "rank");
  if (job.ranks.size() != job.world_size) text = format_count(job.ranks.size()) + " of " + text;
  if (job.ranks.empty() && job.reports) {
    text =
        counted(std::ranges::count(job.reports->processes, true, &ReportedProcess::has_data), "process", "processes");
  }
  if (!hosts.empty()) text += " on " + counted(hosts.size(), "host");
  if (!job.period.empty()) text += ", " + describe_period(period_without_offsets(job));
  if (const std::uint32_t jobs = count_jobs(job); jobs > 1) {
    text += fmt::format(", job {} of {}", job.attempts[job.attempt - 1].job, jobs);
  } else if (job.attempts.size() > 1) {
    text += fmt::format(", attempt {} of {}", job.attempt, job.attempts.size());
  }
  return text;
}

std::string describe_timing(Timing timing) {
  switch (timing) {
    case Timing::launch_only:
      return "Times are launch-only: the data shows when the host launched each op, and not when it ended.";
    case Timing::mixed:
      return "Some ops have their completion time; the others are launch-only.";
    case Timing::completion:
      return "Times run from each call to its completion, as the host saw it.";
    case Timing::device:
      return "Times are the device's own.";
  }
  return {};
}

std::vector<std::string> caveats_of(const Job& job) {
  std::vector<std::string> caveats;
  if (!job.missing_ranks.empty()) {
    caveats.push_back(fmt::format("There is no data from {}.", format_ranks(job.missing_ranks)));
  }
  add_loss_caveat(job, &Loss::dropped_calls, "call", "found a full lane and went unrecorded", caveats);
  add_loss_caveat(job, &Loss::abandoned_messages, "event", "had to be given up at a flush or at exit", caveats);
  add_loss_caveat(job, &Loss::unwritten_events, "event", "could not be written to disk", caveats);
  add_loss_caveat(job, &Loss::refused_records, "record", "for msprof met a refusal", caveats);
  add_loss_caveat(job, &Loss::uncached_records, "record", "for msprof did not fit the cache for replay", caveats);

  std::vector<Rank> damaged;
  for (const RankRecord& rank : job.ranks) {
    if (rank.damaged) damaged.push_back(rank.rank);
  }
  if (!damaged.empty()) {
    caveats.push_back(fmt::format("Files of {} are damaged; their intact parts were read.", format_ranks(damaged)));
  }
  add_rotation_caveat(job, caveats);
  add_gap_caveat(job, Gap::Cause::missing_data, "Data is missing", caveats);
  add_gap_caveat(job, Gap::Cause::capture_off, "Capturing was off", caveats);
  add_gap_caveat(job, Gap::Cause::tasks_off, "Tasks were not captured", caveats);
  caveats.insert(caveats.end(), job.notes.begin(), job.notes.end());
  return caveats;
}

std::vector<std::string> list_attempts(const Job& job) {
  if (job.attempts.size() < 2) return {};
  constexpr std::size_t most_listed = 10;
  const std::uint32_t jobs = count_jobs(job);
  const std::string of_jobs = jobs > 1 ? fmt::format(" of {} separate jobs", jobs) : "";
  std::vector<std::string> lines = {
      fmt::format("the input holds {} attempts{}; taking number {}, which --attempt changes", job.attempts.size(),
                  of_jobs, job.attempt)};
  for (const Attempt& attempt : job.attempts) {
    if (attempt.number + most_listed <= job.attempts.size() && attempt.number != job.attempt) continue;
    lines.push_back(fmt::format("  attempt {}: {}{}, {}", attempt.number,
                                jobs > 1 ? fmt::format("job {}, ", attempt.job) : "",
                                counted(attempt.processes, "process", "processes"), describe_period(attempt.period)));
  }
  return lines;
}

void write_coverage(JsonWriter& json, const Job& job, const std::vector<std::string>& caveats) {
  const auto write_period = [&](const Period& period) {
    json.member("begin_ns", period.empty() ? std::nullopt : std::optional(period.begin));
    json.member("end_ns", period.empty() ? std::nullopt : std::optional(period.end));
  };
  json.member("format", name_of(job.format)).member("timing", name_of(job.timing));
  json.member("world_size", job.world_size).member("missing_ranks", job.missing_ranks);
  write_period(job.period);
  json.member("attempt", job.attempt == 0 ? std::nullopt : std::optional(job.attempt));
  json.begin_array("attempts");
  for (const Attempt& attempt : job.attempts) {
    json.begin_object().member("attempt", attempt.number).member("run", attempt.run);
    json.member("restarts", attempt.restarts).member("processes", attempt.processes).member("job", attempt.job);
    write_period(attempt.period);
    json.end_object();
  }
  json.end_array().member("caveats", caveats);
}

}  // namespace hccl_diag::collectives
