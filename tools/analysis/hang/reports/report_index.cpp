#include "analysis/hang/reports/report_index.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/output/human.hpp"

namespace hccl_diag::collectives::hang {
namespace {

void keep_earlier(Time& earliest, Time time) {
  if (time != 0 && (earliest == 0 || time < earliest)) earliest = time;
}

std::string name_of_one(const ReportedProcess& process) {
  std::vector<std::string> facts;
  if (!process.host.empty()) facts.push_back("host " + process.host);
  if (process.card) facts.push_back(fmt::format("card {}", *process.card));
  if (process.pid != 0) facts.push_back(fmt::format("pid {}", process.pid));
  const std::string name = process.rank != no_rank       ? fmt::format("rank {}", process.rank)
                           : process.description.empty() ? "a process"
                                                         : process.description;
  return facts.empty() ? name : fmt::format("{} ({})", name, fmt::join(facts, ", "));
}

}  // namespace

ReportIndex::ReportIndex(const Reports& reports) : reports_(reports), by_(reports.processes.size()) {
  for (const Report& report : reports.reports) {
    by_[report.by].push_back(&report);
    if (!report.is_timeout()) continue;
    has_timeouts_ = true;
    keep_earlier(first_timeout_, report.time);
    keep_earlier(first_wait_, report.since);
  }
  for (const ReportedProcess& one : reports.processes) last_progress_ = std::max(last_progress_, one.last_progress);
}

const Report* ReportIndex::first_of(ProcessIndex index, Report::Kind kind) const {
  const auto found = std::ranges::find(by_[index], kind, &Report::kind);
  return found != by_[index].end() ? *found : nullptr;
}

const Report* ReportIndex::first_timeout_of(ProcessIndex index) const {
  const auto found = std::ranges::find_if(by_[index], &Report::is_timeout);
  return found != by_[index].end() ? *found : nullptr;
}

bool ReportIndex::is_past(Time time) const {
  if (time == 0) return false;
  const Time margin = 3 * notice_within;
  if (first_timeout_ == 0) return last_progress_ > time + margin;
  return first_wait_ != 0 ? first_wait_ > time + margin : first_timeout_ > time + reports_.op_timeout + margin;
}

std::vector<Rank> ReportIndex::ranks_of(const Processes& processes) const {
  std::vector<Rank> ranks;
  for (const ProcessIndex index : processes) {
    if (process(index).rank != no_rank) ranks.push_back(process(index).rank);
  }
  make_set(ranks);
  return ranks;
}

std::string ReportIndex::name_of(const Processes& processes) const {
  constexpr std::size_t most_named = 3;
  const std::vector<Rank> ranks = ranks_of(processes);
  if (processes.size() > 2 && ranks.size() == processes.size()) {
    const std::string& host = process(processes.front()).host;
    const bool share_host = !host.empty() && std::ranges::all_of(processes, [&](ProcessIndex index) {
      return process(index).host == host;
    });
    return format_ranks(ranks) + (share_host ? fmt::format(" (host {})", host) : "");
  }
  std::string text;
  for (std::size_t at = 0; at < std::min(processes.size(), most_named); ++at) {
    text += (at == 0 ? "" : at + 1 == processes.size() ? " and " : ", ") + name_of_one(process(processes[at]));
  }
  return processes.size() > most_named ? fmt::format("{} and {} more", text, processes.size() - most_named) : text;
}

std::string ReportIndex::name_of(const ReportedOp& op) const {
  // A tag does not tell a send from a receive.
  const std::string_view kind = op.kind == OpKind::unknown   ? "an op"
                                : is_point_to_point(op.kind) ? "a message"
                                                             : hccl_diag::name_of(op.kind);
  return fmt::format("{}{}{}", kind, op.number && kind[0] != 'a' ? fmt::format(" #{}", *op.number) : "",
                     op.comm ? " in " + reports_.comms[*op.comm].name : "");
}

}  // namespace hccl_diag::collectives::hang
