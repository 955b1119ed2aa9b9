#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "analysis/hang/hang_output.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::collectives::hang {
namespace {

std::string duration_text(Time time) { return format_duration(static_cast<double>(time)); }

std::string as_sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text + '.';
}

/// "rank 5 on node0", or "ranks 5, 9".
std::string subject_of(const std::vector<const Culprit*>& culprits) {
  std::vector<Rank> ranks;
  ranks.reserve(culprits.size());
  for (const Culprit* culprit : culprits) ranks.push_back(culprit->rank);
  const std::string& host = culprits.front()->host;
  const bool share_host =
      !host.empty() && std::ranges::all_of(culprits, [&](const Culprit* one) { return one->host == host; });
  return format_ranks(ranks) + (share_host ? " on " + host : "");
}

/// " PREPOSITION AllReduce #90 in tp3", if all the culprits have that one call.
std::string shared_call(const std::vector<const Culprit*>& culprits, std::optional<CallName> Culprit::*which,
                        std::string_view preposition, std::string_view otherwise = "") {
  const std::optional<CallName>& call = culprits.front()->*which;
  const bool is_shared = call && std::ranges::all_of(culprits, [&](const Culprit* one) { return one->*which == call; });
  return is_shared ? std::string(preposition) + describe(*call) : std::string(otherwise);
}

/// What the ranks that wait for a rank are doing is their own call, which for a message is not the one it lacks.
std::string lacking_call(const std::vector<const Culprit*>& culprits) {
  const std::optional<CallName>& call = culprits.front()->awaited_in;
  if (call && is_point_to_point(call->kind) && culprits.size() == 1)
    return "answered a message in " + call->communicator;
  return "entered " + shared_call(culprits, &Culprit::awaited_in, "", "the ops that others wait in");
}

std::string predicate_of(Condition condition, const std::vector<const Culprit*>& culprits, const Diagnosis& diagnosis,
                         const Job& job) {
  const bool one = culprits.size() == 1;
  const Culprit& first = *culprits.front();
  const bool is_inside = first.last_call && first.last_call->state == CallState::open;
  const std::string when = shared_call(culprits, &Culprit::last_call, is_inside ? " in " : " after ");
  const char* be = diagnosis.is_over ? (one ? "was" : "were") : (one ? "is" : "are");
  switch (condition) {
    case Condition::exited:
      return fmt::format("exited{}{}",
                         one && first.exit_status ? fmt::format(" with status {}", *first.exit_status) : "", when);
    case Condition::died:
      return "died" + when;
    case Condition::frozen:
      return fmt::format("{} frozen{}", be, when);
    case Condition::died_or_frozen:
      return fmt::format("died or froze{}; the files cannot tell which", when);
    case Condition::never_entered:
      return fmt::format("{}never {}", job.format == Format::capture ? fmt::format("{} alive but ", be) : "",
                         lacking_call(culprits));
    case Condition::never_finished:
      return fmt::format("entered {} and never finished it", shared_call(culprits, &Culprit::last_call, "", "an op"));
    case Condition::deadlocked:
      if (diagnosis.cycles.size() == 1 && diagnosis.cycles.front().size() > culprits.size()) {
        return fmt::format("left the others' order of calls, which closed a cycle of waits{}",
                           shared_call(culprits, &Culprit::last_call, " at "));
      }
      return fmt::format("{} in a cycle of waits{}", be, shared_call(culprits, &Culprit::last_call, ", at "));
    case Condition::mismatched:
      return fmt::format("{} with the others", one ? "disagrees" : "disagree");
    case Condition::no_data:
      return fmt::format("left no data, and {} what the others wait for", be);
  }
  return {};
}

std::string hang_sentence(const Diagnosis& diagnosis, const Job& job) {
  if (diagnosis.culprits.empty()) {
    if (job.format == Format::flight_recorder && !diagnosis.suspects.empty()) {
      return fmt::format(
          "{} wait for one another, and the dumps lack the peers or the older entries that would show "
          "where it began",
          format_ranks(diagnosis.suspects));
    }
    const auto op = std::ranges::find_if(diagnosis.held_ops, &HeldOp::all_entered);
    if (op == diagnosis.held_ops.end())
      return "ranks wait for a member of their communicator that the data does not name";
    return fmt::format(
        "every rank has entered {} and none has finished it, so the fault lies past the host: in a device or a link",
        describe(op->call));
  }
  std::map<Condition, std::vector<const Culprit*>> by_condition;
  for (const Culprit& culprit : diagnosis.culprits) by_condition[culprit.condition].push_back(&culprit);
  std::string text;
  for (const auto& [condition, culprits] : by_condition) {
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ", subject_of(culprits),
                        predicate_of(condition, culprits, diagnosis, job));
  }
  return text;
}

std::string victim_sentence(const Diagnosis& diagnosis) {
  if (diagnosis.victims.empty() || diagnosis.culprits.empty()) return {};
  Time longest = 0;
  for (const HeldOp& op : diagnosis.held_ops) longest = std::max(longest, op.longest_wait.value_or(0));
  const bool one = diagnosis.victims.size() == 1;
  const char* be = diagnosis.is_over ? (one ? "was" : "were") : (one ? "is" : "are");
  return fmt::format(" {} {} waiting{}.", counted(diagnosis.victims.size(), "other rank"), be,
                     longest == 0 ? "" : ", for up to " + duration_text(longest));
}

std::size_t ranks_in(const Mismatch& mismatch) {
  std::size_t count = 0;
  for (const Mismatch::Side& side : mismatch.sides) count += side.ranks.size();
  return count;
}

std::string unseen_sentence(const Job& job) {
  if (job.format == Format::ascend_profile) return "a profile holds only ops that finished, so it cannot show a hang";
  const auto is_off = [](const Gap& gap) { return gap.cause == Gap::Cause::capture_off; };
  if (std::ranges::any_of(job.ranks, [&](const RankRecord& rank) { return std::ranges::any_of(rank.gaps, is_off); })) {
    return "capturing was switched off, and without the crash rings nothing shows where the ranks stand";
  }
  return "the data does not show where the ranks stand";
}

std::string situation_sentence(const Diagnosis& diagnosis, const Job& job) {
  const std::string silence = diagnosis.quiet ? " for " + duration_text(*diagnosis.quiet) : "";
  const std::string suspects = format_ranks(diagnosis.suspects);
  switch (diagnosis.situation) {
    case Situation::finished:
      return job.ranks.size() == job.world_size ? "every rank ended in order"
                                                : "the ranks that have data ended in order";
    case Situation::running:
      return std::ranges::any_of(job.ranks, [](const RankRecord& rank) { return rank.life.alive == true; })
                 ? "the job is running, and no rank is stuck"
                 : "the job was running where its data ends, and no rank was stuck";
    case Situation::out_of_date:
      return "no rank was stuck where the data ends, but without marks of exit or crash rings nothing shows whether "
             "the "
             "job ran on or was killed";
    case Situation::idle:
      return fmt::format("no rank waits in a call{}", silence.empty() ? "" : ", and none has made one" + silence);
    case Situation::past_the_host:
      return fmt::format(
          "every rank has launched its ops{}, and nothing more{}. If the job hangs, the fault lies past the "
          "host: in a device or a link",
          diagnosis.last_call ? ", up to " + describe(*diagnosis.last_call) : "", silence);
    case Situation::graph_replay:
      return fmt::format("no rank has made a call{}, but the job runs a graph, whose replay makes none", silence);
    case Situation::undecided:
      if (diagnosis.suspects.empty()) return "some ranks have ended, and nobody waits for them yet";
      return fmt::format("ranks wait for {}, but the data does not show that it is for good", suspects);
    case Situation::cut_off:
      return fmt::format("the job was stopped, and no rank clearly went first{}",
                         diagnosis.suspects.empty() ? "" : "; it was waiting for " + suspects);
    default:
      return unseen_sentence(job);
  }
}

}  // namespace

std::string describe(const CallName& call) {
  const std::string peer =
      call.peer == no_rank ? "" : fmt::format(" {} rank {}", call.kind == OpKind::send ? "to" : "from", call.peer);
  return fmt::format("{} #{}{} in {}", call.kind == OpKind::unknown ? "op" : hccl_diag::name_of(call.kind), call.number,
                     peer, call.communicator);
}

std::string describe(const Mismatch& mismatch) {
  constexpr std::size_t most_sides = 4;
  std::string field = mismatch.field;
  std::ranges::replace(field, '_', ' ');
  CallName call = mismatch.call;
  if (field == "reduce") field = "reduction";
  if (field == "op") call.kind = OpKind::unknown;
  std::string text = fmt::format("at {}, the {} is", describe(call), field);
  for (std::size_t index = std::min(mismatch.sides.size(), most_sides); index-- > 0;) {
    const Mismatch::Side& side = mismatch.sides[index];
    text += fmt::format(" {} on {}{}", side.value, format_ranks(side.ranks),
                        index == 0   ? ""
                        : index == 1 ? " but"
                                     : ",");
  }
  return text;
}

std::string headline_of(const Diagnosis& diagnosis, const Job& job) {
  if (diagnosis.verdict == Verdict::hang)
    return "Hang: " + hang_sentence(diagnosis, job) + '.' + victim_sentence(diagnosis);
  if (diagnosis.verdict == Verdict::mismatch) {
    return fmt::format("Mismatch: {}. {}", describe(diagnosis.mismatches.front()),
                       diagnosis.mismatches.front().odd.size() == ranks_in(diagnosis.mismatches.front())
                           ? "Nothing tells which side is wrong."
                           : as_sentence(hang_sentence(diagnosis, job)));
  }
  const std::string lack =
      job.missing_ranks.empty() ? "" : fmt::format(" There is no data from {}.", format_ranks(job.missing_ranks));
  return fmt::format("{}: {}.{}", diagnosis.verdict == Verdict::healthy ? "Healthy" : "Unknown",
                     situation_sentence(diagnosis, job), lack);
}

}  // namespace hccl_diag::collectives::hang
