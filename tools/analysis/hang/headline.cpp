#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "analysis/hang/hang_output.hpp"
#include "analysis/hang/reports/reported_verdict.hpp"
#include "io/output/human.hpp"
#include "job/card_errors.hpp"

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
  for (const Culprit* culprit : culprits) {
    if (culprit->rank != no_rank) ranks.push_back(culprit->rank);
  }
  const std::string& host = culprits.front()->host;
  const bool share_host =
      !host.empty() && std::ranges::all_of(culprits, [&](const Culprit* one) { return one->host == host; });
  return (ranks.empty() ? "a process of unknown rank" : format_ranks(ranks)) + (share_host ? " on " + host : "");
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

std::string_view stuck_part(const Culprit& culprit) {
  return culprit.where == Where::card ? ": its host waits for its card, which is stuck" : "";
}

std::string error_text(std::int32_t code) {
  const std::string_view meaning = card_error(code).meaning;
  return fmt::format(", with error {}{}{}", code, meaning.empty() ? "" : ": ", meaning);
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
      return fmt::format("{}never {}{}", job.has.signs_of_life ? fmt::format("{} alive but ", be) : "",
                         lacking_call(culprits), one ? stuck_part(first) : "");
    case Condition::never_finished:
      if (first.last_call && first.last_call->is_queued) {
        return fmt::format("launched {}, but {} never reached it",
                           shared_call(culprits, &Culprit::last_call, "", "an op"), one ? "its card" : "their cards");
      }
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
    case Condition::failed:
    case Condition::link_failed:
    case Condition::late:
      break;  // Only reports show these, and they bring their own headline.
    case Condition::card_failed:
      return fmt::format("{} a failed card{}", one ? "has" : "each have",
                         first.card_error ? error_text(*first.card_error) : "");
  }
  return {};
}

std::string sentence_without_culprit(const Diagnosis& diagnosis) {
  const std::string suspects = format_ranks(diagnosis.suspects);
  const bool one = diagnosis.suspects.size() == 1;
  const auto is_suspect = [&](Rank rank) { return std::ranges::binary_search(diagnosis.suspects, rank); };
  std::string doubt;
  for (const auto& [spot, ranks] : diagnosis.blind_spots) {
    if (doubt.empty() && std::ranges::any_of(ranks, is_suspect)) doubt = ". " + describe(spot, ranks);
  }
  if (!doubt.empty()) doubt.pop_back();
  const auto op = std::ranges::find_if(diagnosis.blocked_ops, &BlockedOp::all_entered);
  if (op != diagnosis.blocked_ops.end() && diagnosis.cycles.empty() &&
      std::ranges::includes(op->awaited, diagnosis.suspects)) {
    if (op->call.kind == OpKind::comm_init)
      return fmt::format("every rank has entered {} and none has finished it", describe(op->call));
    return fmt::format(
        "every rank has entered {} and none has finished it, so the fault lies past the host: in a device or a link",
        describe(op->call));
  }
  if (diagnosis.suspects.empty()) return "ranks wait for a member of their communicator that the data does not name";
  return fmt::format("{} {}, but the data does not show {}{}",
                     diagnosis.cycles.empty() ? "the waits lead to" : "there is a cycle of waits, through", suspects,
                     one ? "that it is at fault" : "which of them is at fault", doubt);
}

std::string hang_sentence(const Diagnosis& diagnosis, const Job& job) {
  if (diagnosis.culprits.empty()) return sentence_without_culprit(diagnosis);
  std::map<std::pair<Condition, std::optional<std::int32_t>>, std::vector<const Culprit*>> by_cause;
  for (const Culprit& culprit : diagnosis.culprits)
    by_cause[{culprit.condition, culprit.card_error}].push_back(&culprit);
  std::string text;
  for (const auto& [cause, culprits] : by_cause) {
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ", subject_of(culprits),
                        predicate_of(cause.first, culprits, diagnosis, job));
  }
  return text;
}

std::string victim_sentence(const Diagnosis& diagnosis) {
  if (diagnosis.victims.empty() || diagnosis.culprits.empty()) return {};
  Time longest = 0;
  for (const BlockedOp& op : diagnosis.blocked_ops) longest = std::max(longest, op.longest_wait.value_or(0));
  const bool one = diagnosis.victims.size() == 1;
  const char* be = diagnosis.is_over ? (one ? "was" : "were") : (one ? "is" : "are");
  return fmt::format(" {} {} waiting{}.", counted(diagnosis.victims.size(), "other rank"), be,
                     longest == 0 ? "" : ", for up to " + duration_text(longest));
}

std::string unseen_sentence(const Job& job) {
  if (!job.has.unfinished_calls) return "a profile holds only ops that finished, so it cannot show a hang";
  if (!job.has.messages)
    return "no rank waits in a collective, but the dumps do not show whether one waits in a message";
  if (!job.has.signs_of_life && job.communicators.empty()) {
    return "the dumps hold nothing. TORCH_FR_BUFFER_SIZE, or TORCH_HCCL_TRACE_BUFFER_SIZE for torch_npu, turns the "
           "recorder on";
  }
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
      return fmt::format(
          "no rank has made progress{}, and none is seen to wait for another. The job computes, is idle, or waits in "
          "something that is not recorded",
          silence);
    case Situation::nothing_open:
      return diagnosis.suspects.empty()
                 ? "no rank waits in a call"
                 : fmt::format("no rank with a dump waits in a call, but one that dies writes none, so suspect {}",
                               suspects);
    case Situation::launched_all:
      return fmt::format(
          "every rank has launched its ops{}, and nothing more{}. If the job hangs, the fault lies past the "
          "host: in a device or a link. Times from the cards would tell: record without --completion=0",
          diagnosis.last_call ? ", up to " + describe(*diagnosis.last_call) : "", silence);
    case Situation::graph_replay:
      return fmt::format("no rank has made a call{}, but the job runs a graph, whose replay makes none", silence);
    case Situation::undecided:
      if (diagnosis.suspects.empty()) {
        return job.has.signs_of_life ? "some ranks have ended or got errors, and nobody is seen to wait for them"
                                     : "ops are unfinished, but no card has started one";
      }
      return fmt::format("ranks wait for {}, but the data does not show that it is for good", suspects);
    case Situation::cut_off:
      if (diagnosis.suspects.empty()) return "the job was stopped, and no rank clearly went first";
      return fmt::format(
          "the job was stopped, and no rank clearly went first; it was waiting for {}. A wait of {} would have counted "
          "as a hang; --stall changes that",
          suspects, duration_text(diagnosis.stall));
    default:
      return unseen_sentence(job);
  }
}

}  // namespace

std::string describe(BlindSpot spot, const std::vector<Rank>& ranks) {
  constexpr std::array sentences = {
      "The last ops of {} are launch-only, so a host that stopped launching may be waiting for its card. "
      "`record --completion` takes the times on the card that settle it.",
      "A graph was made on {}, and its replays are not in the data, so silence there is no evidence.",
      "A communicator of {} may serve fused operators, whose traffic is unseen, so silence there is no evidence.",
      "The data does not show what the last call of {} waits for.",
      "The dumps of {} hold no sends or receives, so a rank that waits in one seems idle. `hccl-diag record` sees "
      "them.",
      "The card of {} stopped answering, with an error that victims get too."};
  return fmt::format(fmt::runtime(sentences.at(static_cast<std::size_t>(spot))), format_ranks(ranks));
}

std::string describe(const CallName& call) {
  if (call.kind == OpKind::comm_init) return "the creation of " + call.communicator;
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
  if (diagnosis.reported && !diagnosis.reported->headline.empty()) return diagnosis.reported->headline;
  if (diagnosis.verdict == Verdict::hang)
    return "Hang: " + hang_sentence(diagnosis, job) + '.' + victim_sentence(diagnosis);
  if (diagnosis.verdict == Verdict::mismatch) {
    return fmt::format("Mismatch: {}. {}", describe(diagnosis.mismatches.front()),
                       diagnosis.mismatches.front().odd.empty() ? "Nothing tells which side is wrong."
                                                                : as_sentence(hang_sentence(diagnosis, job)));
  }
  const std::string lack =
      job.missing_ranks.empty() ? "" : fmt::format(" There is no data from {}.", format_ranks(job.missing_ranks));
  return fmt::format("{}: {}.{}", diagnosis.verdict == Verdict::healthy ? "Healthy" : "Unknown",
                     situation_sentence(diagnosis, job), lack);
}

}  // namespace hccl_diag::collectives::hang
