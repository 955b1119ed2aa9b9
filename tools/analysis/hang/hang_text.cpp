#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/coverage/coverage.hpp"
#include "analysis/hang/hang_output.hpp"
#include "analysis/hang/reports/reported_verdict.hpp"
#include "io/console.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives::hang {
namespace {

constexpr std::size_t most_listed = 12;

std::string spaced(std::string_view json_word) {
  std::string words(json_word);
  std::ranges::replace(words, '_', ' ');
  return words;
}

Cell optional_duration(std::optional<Time> time) {
  return time ? Cell::duration(static_cast<double>(*time)) : Cell("-");
}

std::string ranges_of(const std::vector<Rank>& ranks) { return format_ranges({ranks.begin(), ranks.end()}, 6); }

bool has_condition(const Diagnosis& diagnosis, Condition condition) {
  return std::ranges::count(diagnosis.culprits, condition, &Culprit::condition) != 0;
}

bool has_uneven_exchange(const RankRecord& rank) {
  return std::ranges::any_of(rank.shapes, [](const Shape& shape) {
    using enum OpKind;
    constexpr std::array kinds = {all_to_all_v, all_to_all_vc, all_gather_v,     reduce_scatter_v,
                                  gather_v,     scatter_v,     neighbor_exchange};
    return std::ranges::count(kinds, shape.kind) != 0;
  });
}

}  // namespace

std::vector<std::string> caveats_of(const Diagnosis& diagnosis, const Job& job) {
  std::vector<std::string> caveats = collectives::caveats_of(job);
  for (const auto& [spot, ranks] : diagnosis.blind_spots) {
    // In a job that is well, only the newest of the unfollowed ops are in doubt.
    if (spot == BlindSpot::launch_only && job.timing != Timing::launch_only && diagnosis.verdict == Verdict::healthy)
      continue;
    caveats.push_back(describe(spot, ranks));
  }
  if (std::ranges::any_of(job.ranks, has_uneven_exchange)) {
    caveats.emplace_back("The counts of uneven exchanges, such as AllToAllV, were not checked between ranks.");
  }
  if (has_condition(diagnosis, Condition::no_data)) {
    caveats.emplace_back("A rank without data may be a victim whose files were not collected.");
  }
  if (!diagnosis.culprits.empty() && !diagnosis.suspects.empty()) {
    caveats.push_back(fmt::format("There is too little evidence against {}, which may be at fault too.",
                                  format_ranks(diagnosis.suspects)));
  }
  const auto lacks_ring = [](const RankRecord& rank) { return !rank.life.exit && !rank.life.alive.has_value(); };
  if (job.has.signs_of_life && job.window.end == end_of_time && std::ranges::any_of(job.ranks, lacks_ring)) {
    caveats.emplace_back("Without their crash rings, ranks are known only up to their last heartbeat.");
  }
  if (diagnosis.reported) std::ranges::copy(diagnosis.reported->caveats, std::back_inserter(caveats));
  return caveats;
}

Table culprit_table(const Diagnosis& diagnosis) {
  Table table({"Rank", "Host", "Process", "State", "Where", "Last op", "No progress for"});
  for (const Culprit& culprit : diagnosis.culprits) {
    const std::optional<CallName>& last = culprit.last_call;
    table.add_row({culprit.rank == no_rank ? Cell("-") : Cell(culprit.rank), culprit.host.empty() ? "-" : culprit.host,
                   culprit.pid == 0 ? Cell("-") : Cell(culprit.pid), spaced(name_of(culprit.condition)),
                   std::string(culprit.where ? name_of(*culprit.where) : "-"),
                   last ? fmt::format("{} ({})", describe(*last),
                                      last->is_queued ? "not reached" : spaced(collectives::name_of(last->state)))
                        : "-",
                   optional_duration(culprit.quiet)});
  }
  return table;
}

Table blocked_op_table(const Diagnosis& diagnosis) {
  Table table({"Ranks", "Wait in", "Size", "For ranks", "Longest wait"});
  for (const BlockedOp& op : diagnosis.blocked_ops) {
    const std::string awaited = op.awaited.empty() ? "unknown" : ranges_of(op.awaited);
    table.add_row({ranges_of(op.waiting), describe(op.call),
                   op.call.bytes == 0 ? "-" : format_bytes(static_cast<double>(op.call.bytes)),
                   op.all_entered ? "none: all have entered" : awaited, optional_duration(op.longest_wait)});
  }
  return table;
}

std::vector<StackGroup> stacks_of(const Diagnosis& diagnosis, const Job& job) {
  if (diagnosis.verdict == Verdict::healthy) return {};
  std::vector<Rank> named = diagnosis.suspects;
  for (const Culprit& culprit : diagnosis.culprits) named.push_back(culprit.rank);
  return group_last_stacks(job, named);
}

std::string hang_text(const Diagnosis& diagnosis, const Job& job) {
  std::string text = printable(headline_of(diagnosis, job)) + '\n';
  if (!diagnosis.culprits.empty()) text += "\nCulprits\n" + culprit_table(diagnosis).text(2, most_listed);
  if (diagnosis.mismatches.size() > (diagnosis.verdict == Verdict::mismatch ? 1 : 0)) {
    text += "\nMismatches\n";
    for (std::size_t index = 0; index < std::min(diagnosis.mismatches.size(), most_listed); ++index) {
      text += fmt::format("  {}\n", printable(describe(diagnosis.mismatches[index])));
    }
  }
  if (!diagnosis.blocked_ops.empty())
    text += "\nWho waits for whom\n" + blocked_op_table(diagnosis).text(2, most_listed);
  if (const std::string stacks = stack_groups_text(stacks_of(diagnosis, job)); !stacks.empty()) text += '\n' + stacks;

  text += evidence_text(diagnosis) + '\n';
  for (const std::vector<Rank>& cycle : diagnosis.cycles)
    text += fmt::format("Cycle of waits: {}.\n", format_ranks(cycle));
  if (!diagnosis.victims.empty()) text += fmt::format("Victims: {}.\n", format_ranks(diagnosis.victims));
  if (!diagnosis.first_to_stop.empty())
    text += fmt::format("First to stop: {}.\n", format_ranks(diagnosis.first_to_stop));
  text += fmt::format("Data: {}.\n", describe_job(job));
  if (job.has.signs_of_life && !diagnosis.is_over && diagnosis.stall != 0) {
    text += fmt::format("A wait of {} counts as a hang; --stall changes that.\n",
                        format_duration(static_cast<double>(diagnosis.stall)));
  }
  for (const std::string& caveat : caveats_of(diagnosis, job)) {
    if (text.find(caveat) == std::string::npos) text += printable(caveat) + '\n';
  }
  return text;
}

std::string earlier_attempt_text(const Diagnosis& diagnosis, const Job& job) {
  std::string text = fmt::format("The previous attempt, number {}, ended at {}.\n  {}\n", job.attempt,
                                 format_date_time(job.period.end), printable(headline_of(diagnosis, job)));
  if (!diagnosis.first_to_stop.empty())
    text += fmt::format("  First to stop: {}.\n", format_ranks(diagnosis.first_to_stop));
  return text;
}

}  // namespace hccl_diag::collectives::hang
