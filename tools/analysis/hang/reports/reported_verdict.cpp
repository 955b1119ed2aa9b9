#include "analysis/hang/reports/reported_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/hang/reports/causes.hpp"
#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives::hang {
namespace {

constexpr std::size_t most_quotes = 8;

/// Members that have launched fewer ops than their peers in some communicator, and more in none.
Processes behind_in_launches(const ReportIndex& index, ReportList& evidence) {
  std::map<std::uint32_t, ReportList> by_comm;
  for (const Report& report : index.all().reports) {
    if (report.kind == Report::Kind::launched_op && report.op.comm) by_comm[*report.op.comm].push_back(&report);
  }
  std::map<ProcessIndex, bool> is_only_behind;
  for (const auto& [comm, launches] : by_comm) {
    const auto [least, most] =
        std::ranges::minmax(launches, {}, [](const Report* launch) { return launch->op.number; });
    if (least->op.number == most->op.number) continue;
    evidence.insert(evidence.end(), {least, most});
    for (const Report* launch : launches)
      is_only_behind.try_emplace(launch->by, true).first->second &= launch->op.number == least->op.number;
  }
  Processes behind;
  for (const auto& [process, is_behind] : is_only_behind) {
    if (is_behind) behind.push_back(process);
  }
  return behind;
}

/// For logs without a wait: what stands out in them is no proof.
Cause find_hint(const ReportIndex& index) {
  const auto hint_of = [&](Report::Kind kind, Verdict verdict, std::string_view predicate) {
    Cause cause{.verdict = verdict};
    for (const Report& report : index.all().reports) {
      if (report.kind != kind || index.is_past(report.time)) continue;
      cause.suspects.push_back(report.is_heartbeat() && !report.others.empty() ? report.others.front() : report.by);
      cause.evidence.push_back(&report);
    }
    make_set(cause.suspects);
    if (!cause.suspects.empty()) cause.sentence = fmt::format("{} {}", index.name_of(cause.suspects), predicate);
    return cause;
  };
  for (const Cause& cause :
       {hint_of(Report::Kind::heartbeat_inconsistent, Verdict::mismatch,
                "issued another op than a peer, as the heartbeats tell"),
        hint_of(Report::Kind::unreachable_root, Verdict::hang,
                "could not reach the root of a communicator: the root never listened, or the network failed"),
        hint_of(Report::Kind::death, Verdict::unknown,
                "ended first on its host, but no log shows that ranks waited for it")}) {
    if (!cause.suspects.empty()) return cause;
  }
  Cause cause{.verdict = Verdict::unknown};
  cause.suspects = behind_in_launches(index, cause.evidence);
  if (!cause.suspects.empty()) {
    cause.sentence = index.name_of(cause.suspects) +
                     " launched fewer ops than the others, but no timeout shows that the job stood still";
    return cause;
  }
  cause.evidence = hint_of(Report::Kind::other_error, Verdict::unknown, "").evidence;
  cause.sentence =
      "the logs show no timeout and no fault of a card or a link. A job that hangs logs nothing until its timeout; "
      "`hccl-diag record` shows it at once";
  return cause;
}

Cause find_first_cause(const ReportIndex& index) {
  std::optional<Cause> doubtful;
  for (const auto find : {find_first_error, find_stated_mismatch, find_first_heartbeat_event, follow_reported_waits}) {
    std::optional<Cause> cause = find(index);
    if (!cause) continue;
    // A later line of reasoning may choose among the suspects of an earlier one.
    const auto is_suspected = [&](ProcessIndex process) {
      return std::ranges::count(doubtful->suspects, process) != 0;
    };
    if (!cause->culprits.empty() && (!doubtful || std::ranges::all_of(cause->culprits, is_suspected))) return *cause;
    if (!doubtful) doubtful = std::move(cause);
  }
  return doubtful ? *doubtful : find_hint(index);
}

std::vector<Quote> quotes_of(const Cause& cause, const ReportIndex& index) {
  std::vector<Quote> quotes;
  const auto add = [&](const Quote& quote) {
    if (quotes.size() < most_quotes && std::ranges::count(quotes, quote) == 0) quotes.push_back(quote);
  };
  for (const Report* report : cause.evidence) {
    std::ranges::for_each(report->quotes, add);
    if (report != cause.evidence.front() || cause.culprits.empty()) continue;
    if (const std::optional<Quote>& identity = index.process(cause.culprits.front()).identity) add(*identity);
  }
  return quotes;
}

bool is_blamed(const Diagnosis& diagnosis, Rank rank) {
  return rank != no_rank && std::ranges::count(diagnosis.culprits, rank, &Culprit::rank) != 0;
}

/// Calls show more than silence in a log does, but not why a card or a link failed.
bool overrules(const Cause& cause, const Diagnosis& diagnosis, const ReportIndex& index, const Job& job) {
  if (!job.has.unfinished_calls) return true;
  if (diagnosis.situation == Situation::finished || cause.verdict == Verdict::unknown) return false;
  if (cause.culprits.empty()) return !diagnosis.is_finding() && diagnosis.suspects.empty();
  const auto is_seen = [](const Culprit& culprit) { return culprit.condition != Condition::no_data; };
  const bool has_culprit = std::ranges::any_of(diagnosis.culprits, is_seen);
  const std::vector<Rank> ranks = index.ranks_of(cause.culprits);
  if (cause.is_stated)
    return !has_culprit ||
           (cause.condition != Condition::never_entered && cause.condition != Condition::died_or_frozen);
  const auto waits = [&](const BlockedOp& op) {
    return !op.all_entered && std::ranges::find_first_of(op.waiting, ranks) != op.waiting.end();
  };
  return !has_culprit && std::ranges::none_of(diagnosis.blocked_ops, waits);
}

void replace_culprits(Diagnosis& diagnosis, const Cause& cause, const ReportIndex& index, const Job& job) {
  std::vector<Culprit> earlier = std::exchange(diagnosis.culprits, {});
  for (const ProcessIndex process : cause.culprits) {
    const ReportedProcess& one = index.process(process);
    const auto same = std::ranges::find(earlier, one.rank, &Culprit::rank);
    Culprit& culprit = diagnosis.culprits.emplace_back(same != earlier.end() ? *same : Culprit{.rank = one.rank});
    culprit.condition = cause.condition;
    if (cause.condition == Condition::card_failed) culprit.where = Where::card;
    const RankRecord* record = job.find_rank(one.rank);
    culprit.host = record != nullptr && !record->host.empty() ? record->host : one.host;
    culprit.pid = record != nullptr && record->pid != 0 ? record->pid : one.pid;
    culprit.card = one.card;
  }
  if (!cause.culprits.empty()) diagnosis.suspects.clear();
  for (const Culprit& culprit : earlier) diagnosis.suspects.push_back(culprit.rank);
}

void adopt(Diagnosis& diagnosis, ReportedVerdict& reported, const Cause& cause, const ReportIndex& index,
           const Job& job) {
  diagnosis.verdict = cause.verdict;
  if (diagnosis.is_finding()) diagnosis.situation = Situation::blocked;
  replace_culprits(diagnosis, cause, index, job);
  if (cause.mismatch) diagnosis.mismatches = {*cause.mismatch};
  if (const std::vector<Rank> cycle = index.ranks_of(cause.cycle); !cycle.empty()) diagnosis.cycles = {cycle};

  std::vector<bool> is_named(index.all().processes.size());
  for (const ProcessIndex process : cause.culprits) is_named[process] = true;
  const auto list = [&](ProcessIndex process, std::vector<Rank>& ranks, std::vector<ReportedProcess>& unranked) {
    if (is_named[process]) return;
    is_named[process] = true;
    const ReportedProcess& one = index.process(process);
    one.rank != no_rank ? ranks.push_back(one.rank) : unranked.push_back(one);
  };
  for (const ProcessIndex process : cause.suspects) list(process, diagnosis.suspects, reported.suspects);
  for (const Report& report : index.all().reports) {
    const bool has_suffered = report.is_timeout() || report.kind == Report::Kind::inside_op ||
                              report.kind == Report::Kind::argument_conflict ||
                              (report.is_error() && !index.is_past(report.time));
    if (has_suffered && diagnosis.is_finding()) list(report.by, diagnosis.victims, reported.victims);
  }
  for (std::vector<Rank>* ranks : {&diagnosis.suspects, &diagnosis.victims}) {
    std::erase_if(*ranks, [&](Rank rank) { return is_blamed(diagnosis, rank); });
    make_set(*ranks);
  }

  std::string verdict(name_of(cause.verdict));
  verdict[0] = static_cast<char>(verdict[0] - 'a' + 'A');
  reported.headline = fmt::format("{}: {}.", verdict, cause.sentence);
  if (!index.has_timeouts() && !cause.culprits.empty() && cause.condition <= Condition::never_finished) {
    reported.caveats.emplace_back(
        "No rank has timed out yet. If the job still runs, ask again to see that it stands still.");
  }
}

void write_processes(JsonWriter& json, std::string_view key, const std::vector<ReportedProcess>& processes) {
  json.begin_array(key);
  for (const ReportedProcess& process : processes) {
    json.begin_object().member("host", process.host.empty() ? std::nullopt : std::optional(process.host));
    json.member("card", process.card).member("pid", process.pid == 0 ? std::nullopt : std::optional(process.pid));
    json.member("place", process.description.empty() ? std::nullopt : std::optional(process.description)).end_object();
  }
  json.end_array();
}

}  // namespace

void add_reports(Diagnosis& diagnosis, const Job& job) {
  if (!job.reports) return;
  const ReportIndex index(*job.reports);
  const Cause cause = find_first_cause(index);
  auto reported = std::make_shared<ReportedVerdict>();
  if (overrules(cause, diagnosis, index, job)) {
    adopt(diagnosis, *reported, cause, index, job);
  } else {
    for (const ReportedProcess& process : job.reports->processes) {
      const auto culprit = std::ranges::find(diagnosis.culprits, process.rank, &Culprit::rank);
      if (culprit == diagnosis.culprits.end()) continue;
      culprit->card = process.card;
      if (culprit->host.empty()) culprit->host = process.host;
      if (culprit->pid == 0) culprit->pid = process.pid;
    }
    const std::vector<Rank> ranks = index.ranks_of(cause.culprits);
    if (!std::ranges::all_of(ranks, [&](Rank rank) { return is_blamed(diagnosis, rank); })) {
      reported->caveats.push_back(fmt::format("By the logs alone, {}.", cause.sentence));
    }
  }
  reported->quotes = quotes_of(cause, index);
  diagnosis.reported = std::move(reported);
}

std::string evidence_text(const Diagnosis& diagnosis) {
  if (!diagnosis.reported || diagnosis.reported->quotes.empty()) return {};
  std::string text = "\nFrom the logs\n";
  for (const Quote& quote : diagnosis.reported->quotes) {
    text += fmt::format("  {}:{}\n    {}\n", printable(quote.file), quote.line, printable(quote.text));
  }
  if (const std::size_t count = diagnosis.reported->victims.size(); count != 0) {
    Reports victims{.processes = diagnosis.reported->victims};
    Processes all(count);
    std::iota(all.begin(), all.end(), 0);
    text += fmt::format("\nVictims without a global rank: {}.\n", printable(ReportIndex(victims).name_of(all)));
  }
  return text;
}

void write_evidence(JsonWriter& json, const Diagnosis& diagnosis) {
  const ReportedVerdict none;
  const ReportedVerdict& reported = diagnosis.reported ? *diagnosis.reported : none;
  json.begin_array("evidence");
  for (const Quote& quote : reported.quotes) {
    json.begin_object().member("file", quote.file).member("line", quote.line).member("text", quote.text).end_object();
  }
  json.end_array();
  write_processes(json, "unranked_suspects", reported.suspects);
  write_processes(json, "unranked_victims", reported.victims);
}

}  // namespace hccl_diag::collectives::hang
