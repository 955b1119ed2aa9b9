#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/hang/reports/causes.hpp"

namespace hccl_diag::collectives::hang {
namespace {

/// Gives a report's value, or nothing if it has none.
using ValueOf = std::function<std::string(const Report&)>;

/// `voters` is how many have a say. The minority is wrong only if more than half of them are seen to agree.
std::optional<Cause> weigh_values(const ReportIndex& index, const ReportList& reports, const std::string& field,
                                  const ValueOf& value_of, std::size_t voters) {
  std::map<std::string, ReportList> by_value;
  for (const Report* report : reports) {
    if (const std::string value = value_of(*report); !value.empty()) by_value[value].push_back(report);
  }
  if (by_value.size() < 2) return std::nullopt;
  std::vector<std::pair<std::string, ReportList>> sides(by_value.begin(), by_value.end());
  std::ranges::stable_sort(sides, std::greater(), [](const auto& side) { return side.second.size(); });

  ReportedOp op = reports.front()->op;
  if (field == "op") op.kind = OpKind::unknown;
  Cause cause{.verdict = Verdict::mismatch, .condition = Condition::mismatched};
  Mismatch mismatch{.call = {op.comm ? index.all().comms[*op.comm].name : "", op.kind, op.number.value_or(0)},
                    .field = field};
  const bool has_majority = 2 * sides[0].second.size() > voters;
  const bool is_tied = sides[0].second.size() == sides[1].second.size();
  std::string values;
  for (std::size_t at = sides.size(); at-- > 0;) {
    Processes processes;
    for (const Report* report : sides[at].second) processes.push_back(report->by);
    make_set(processes);
    mismatch.sides.insert(mismatch.sides.begin(), {sides[at].first, index.ranks_of(processes)});
    cause.evidence.push_back(sides[at].second.front());
    if (at < 3)
      values += fmt::format(" {} on {}{}", sides[at].first, index.name_of(processes),
                            at == 0   ? ""
                            : at == 1 ? " but"
                                      : ",");
    Processes& blamed = has_majority ? cause.culprits : cause.suspects;
    if (at != 0 || is_tied) blamed.insert(blamed.end(), processes.begin(), processes.end());
  }
  mismatch.odd = index.ranks_of(cause.culprits);
  std::string words = field;
  std::ranges::replace(words, '_', ' ');
  cause.sentence = fmt::format("at {}, the {} is{}{}", index.name_of(op), words, values,
                               has_majority ? "" : ". Nothing tells which side is wrong");
  cause.mismatch = std::move(mismatch);
  return cause;
}

std::string text_of(const std::optional<std::uint64_t>& number) { return number ? std::to_string(*number) : ""; }

std::string kind_of(const Report& report) {
  return report.op.kind == OpKind::unknown ? "" : std::string(hccl_diag::name_of(report.op.kind));
}

/// The words of `Mismatch::field` for HCCL's.
std::string field_named(const std::string& name) {
  static const std::map<std::string, std::string> fields = {
      {"cmdType", "op"}, {"op", "reduce"}, {"dataType", "data_type"}};
  const auto found = fields.find(name);
  return found != fields.end() ? found->second : name.empty() ? "argument" : name;
}

}  // namespace

std::optional<Cause> find_stated_mismatch(const ReportIndex& index) {
  ReportList conflicts;
  for (ProcessIndex process = 0; process < index.all().processes.size(); ++process) {
    const Report* conflict = index.first_of(process, Report::Kind::argument_conflict);
    if (conflict != nullptr && !index.is_past(conflict->time)) conflicts.push_back(conflict);
  }
  if (conflicts.empty()) return std::nullopt;
  const Report& first = *conflicts.front();
  std::erase_if(conflicts, [&](const Report* conflict) { return conflict->detail != first.detail; });
  std::optional<Cause> cause =
      weigh_values(index, conflicts, field_named(first.detail), &Report::own_value, conflicts.size());
  if (!cause) {
    cause = Cause{.verdict = Verdict::mismatch, .evidence = conflicts};
    for (const Report* conflict : conflicts) cause->suspects.push_back(conflict->by);
    cause->sentence =
        fmt::format("the {} is {} on {} but {} on a peer whose logs do not say so. Nothing tells which side is wrong",
                    field_named(first.detail), first.own_value, index.name_of(cause->suspects), first.other_value);
  }
  cause->is_stated = true;
  return cause;
}

std::optional<Cause> compare_ops(const ReportIndex& index, const ReportList& waits, bool has_all) {
  std::map<std::pair<ReportedOp::Counter, std::optional<std::uint64_t>>, ReportList> by_number;
  for (const Report* wait : waits) by_number[{wait->op.counter, wait->op.number}].push_back(wait);
  const ReportedComm& comm = index.all().comms[*waits.front()->op.comm];
  const std::size_t voters = std::max<std::size_t>(comm.size, comm.members.size());
  const std::pair<const char*, ValueOf> fields[] = {
      {"op", kind_of},
      {"count", [](const Report& report) { return text_of(report.op.count); }},
      {"data_type", [](const Report& report) { return report.op.data_type; }},
      {"reduce", [](const Report& report) { return report.op.reduce; }}};
  for (const auto& [number, same] : by_number) {
    if (!number.second && !has_all) continue;
    for (const auto& [field, value_of] : fields) {
      if (auto cause = weigh_values(index, same, field, value_of, voters)) return cause;
    }
  }
  if (!has_all) return std::nullopt;
  const ReportedOp::Counter counter = waits.front()->op.counter;
  return weigh_values(
      index, waits, "number",
      [&](const Report& one) { return one.op.counter == counter ? text_of(one.op.number) : ""; }, voters);
}

}  // namespace hccl_diag::collectives::hang
