#include "analysis/diff/diff.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/breakdown/breakdown_output.hpp"
#include "analysis/coverage/coverage.hpp"
#include "analysis/slow/slow_output.hpp"
#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::size_t most_changes_listed = 10;
constexpr double notable_crowding = 1.25;

std::string_view words_for(OpChange::Cause cause) {
  if (cause == OpChange::Cause::launch_gap) return "gap before launch";
  return name_of(cause);
}

std::string describe_change(const OpChange& change, std::string_view verb) {
  return fmt::format("{} on {} {}: {} per call, was {} ({}).", describe_op(change.key.kind, change.after),
                     change.key.comm, verb, format_duration(time_per_call(change.after)),
                     format_duration(time_per_call(change.before)), words_for(change.cause));
}

std::string describe_steps(const StepChange& change, const RunProfile& before, const RunProfile& after) {
  const auto signed_duration = [](double time) { return (time < 0 ? "-" : "+") + format_duration(std::abs(time)); };
  const std::string text = fmt::format(
      "Steps got {} {}, from {} to {}", format_percent(std::abs(change.added) / before.step_time),
      change.added > 0 ? "longer" : "shorter", format_duration(before.step_time), format_duration(after.step_time));
  if (std::isnan(change.own)) return text + ".";
  return fmt::format("{}: on the mean rank, {} of own work, {} of waiting and {} of transfer.", text,
                     signed_duration(change.own), signed_duration(change.wait), signed_duration(change.transfer));
}

std::string diff_headline(const Diff& diff, const RunProfile& before, const RunProfile& after) {
  if (diff.verdict == DiffVerdict::unknown) return "Cannot tell: the two have no op in common.";
  std::string text = diff.verdict == DiffVerdict::equal ? "No op regressed: the two compare equal." : "";
  const auto add = [&](const std::string& sentence) { text += (text.empty() ? "" : " ") + sentence; };
  if (!diff.regressions.empty()) add(describe_change(diff.regressions[0], "regressed"));
  if (diff.verdict == DiffVerdict::improved) add("No op regressed.");
  if (diff.verdict == DiffVerdict::improved && !diff.improvements.empty())
    add(describe_change(diff.improvements[0], "improved"));
  if (diff.step_change) add(describe_steps(*diff.step_change, before, after));
  if (!diff.new_culprits.empty()) add(fmt::format("Newly slow: {}.", format_ranks(diff.new_culprits)));
  if (!diff.new_suspects.empty()) add(fmt::format("Newly suspect: {}.", format_ranks(diff.new_suspects)));
  return text;
}

std::string change_table(std::string_view title, const std::vector<OpChange>& changes) {
  if (changes.empty()) return {};
  Table table({"Op", "Mean size", "Communicator", "Cause", "Per call in A", "Per call in B", "Change per rank"});
  for (const OpChange& change : changes) {
    table.add_row({name_of(change.key.kind), Cell::bytes(change.after.bytes / change.after.calls), change.key.comm,
                   words_for(change.cause), Cell::duration(time_per_call(change.before)),
                   Cell::duration(time_per_call(change.after)), Cell::duration(change.added)});
  }
  return fmt::format("\n{}\n{}", title, table.text(2, most_changes_listed));
}

/// Two runs can be compared step by step only if both have marked their steps.
bool have_steps(const RunProfile& before, const RunProfile& after) {
  return !before.breakdown.steps.empty() && !after.breakdown.steps.empty();
}

TimeParts mean_parts(const Breakdown& breakdown, bool per_step) {
  if (!per_step) return breakdown.mean();
  TimeParts sum;
  for (const auto& [number, step] : breakdown.steps) sum += step.mean();
  return sum / static_cast<double>(breakdown.steps.size());
}

std::string breakdown_table(const RunProfile& before, const RunProfile& after) {
  if (!before.breakdown.has_compute() || !after.breakdown.has_compute()) return {};
  const bool per_step = have_steps(before, after);
  return fmt::format(
      "\nWhere the time went, on the mean rank{}\n{}", per_step ? " in the mean step" : "",
      compare_time_parts(mean_parts(before.breakdown, per_step), mean_parts(after.breakdown, per_step)).text());
}

std::string describe_side(std::string_view name, const RunProfile& run) {
  std::string text = fmt::format("{}: {}", name, printable(run.description));
  if (run.step_time > 0) text += fmt::format("; a step takes {}", format_duration(run.step_time));
  if (run.crowding >= notable_crowding) {
    text += fmt::format("; waiting for a CPU made its work {:.1f} times as long", run.crowding);
  }
  text += ".\n";
  for (const std::string& caveat : run.caveats) text += fmt::format("   Note: {}\n", printable(caveat));
  return text;
}

void write_changes(JsonWriter& json, std::string_view key, const std::vector<OpChange>& changes) {
  json.begin_array(key);
  for (const OpChange& change : changes) {
    json.begin_object().member("op", name_of(change.key.kind));
    json.member("bytes", std::llround(change.after.bytes / change.after.calls)).member("communicator", change.key.comm);
    json.member("cause", name_of(change.cause)).member("before_ms", json_ms(time_per_call(change.before)));
    json.member("after_ms", json_ms(time_per_call(change.after)))
        .member("added_ms", json_ms(change.added))
        .end_object();
  }
  json.end_array();
}

void write_side(JsonWriter& json, std::string_view key, const RunProfile& run, bool per_step) {
  json.begin_object(key).member("timing", name_of(run.timing)).member("duration_ms", json_ms(run.span));
  json.member("step_ms", run.step_time > 0 ? json_ms(run.step_time) : NAN).member("caveats", run.caveats);
  if (!run.breakdown.has_compute()) return void(json.key("breakdown").null().end_object());
  write_time_parts(json.begin_object("breakdown").member("per_step", per_step), mean_parts(run.breakdown, per_step));
  json.end_object().end_object();
}

}  // namespace

std::string diff_text(const Diff& diff, const RunProfile& before, const RunProfile& after) {
  std::string text =
      fmt::format("{}\n\n{}{}{}\nCompared {} of op, size and communicator",
                  printable(diff_headline(diff, before, after)), describe_side("A", before), describe_side("B", after),
                  describe_timing(after.timing), counted(diff.compared, "combination"));
  if (diff.only_before + diff.only_after != 0) {
    text += fmt::format("; {} only in A, and {} only in B", diff.only_before, diff.only_after);
  }
  return text + ".\n" + change_table("Regressions", diff.regressions) +
         change_table("Improvements", diff.improvements) + breakdown_table(before, after);
}

void write_diff_json(Sink& out, const Diff& diff, const RunProfile& before, const RunProfile& after) {
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().member("verdict", name_of(diff.verdict)).member("summary", diff_headline(diff, before, after));
  write_changes(json, "regressions", diff.regressions);
  write_changes(json, "improvements", diff.improvements);
  json.key("step_change");
  if (const std::optional<StepChange>& change = diff.step_change) {
    json.begin_object().member("added_ms", json_ms(change->added)).member("own_ms", json_ms(change->own));
    json.member("wait_ms", json_ms(change->wait)).member("transfer_ms", json_ms(change->transfer)).end_object();
  } else {
    json.null();
  }
  json.member("new_culprits", diff.new_culprits)
      .member("new_suspects", diff.new_suspects)
      .member("compared", diff.compared);
  json.member("only_before", diff.only_before).member("only_after", diff.only_after);
  write_side(json, "before", before, have_steps(before, after));
  write_side(json, "after", after, have_steps(before, after));
  json.end_object();
}

}  // namespace hccl_diag::collectives
