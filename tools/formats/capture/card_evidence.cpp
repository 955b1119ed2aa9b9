#include "formats/capture/card_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/output/human.hpp"

namespace hccl_diag::collectives {
namespace {

/// Empty for a note that is evidence, and no limit of the recording.
std::string what_was_missing(CardNoteKind kind, std::int32_t code) {
  switch (kind) {
    case CardNoteKind::no_events:
      return "the runtime lacks the calls for events (aclrtCreateEventWithFlag, aclrtRecordEvent, "
             "aclrtQueryEventStatus, aclrtDestroyEvent), so there are no card times";
    case CardNoteKind::no_timestamps:
      return "the runtime gave no timestamps (aclrtEventGetTimestamp, aclrtEventElapsedTime), so arrivals and ends are "
             "known only to a poll every 5 ms";
    case CardNoteKind::no_capture_info:
      return "the runtime lacks aclmdlRICaptureGetInfo, so ops that were captured into a graph count as if they ran";
    case CardNoteKind::stopped:
      return fmt::format("the runtime refused an event with error {}, so later ops have no card times", code);
    case CardNoteKind::out_of_events:
      return "the host ran further ahead of its card than our events reach, so some ops have no card times";
    default:
      return {};
  }
}

}  // namespace

void keep_latest(CardNotes& notes, const CardNote& note) {
  CardNote& kept = notes.try_emplace(note.kind, note).first->second;
  if (note.time > kept.time) kept = note;
}

std::optional<CardFault> unrecovered_fault(const CardNotes& notes) {
  const auto fault = notes.find(CardNoteKind::fault);
  const auto resumed = notes.find(CardNoteKind::resumed);
  if (fault == notes.end() || (resumed != notes.end() && resumed->second.time >= fault->second.time))
    return std::nullopt;
  return CardFault{fault->second.time, fault->second.code};
}

std::vector<std::string> describe_card_notes(std::span<const UnmatchedRank> ranks) {
  std::map<std::string, std::vector<Rank>> ranks_by_lack;
  for (const UnmatchedRank& rank : ranks) {
    for (const CardNote& note : rank.card_notes) {
      const std::string lack = what_was_missing(note.kind, note.code);
      if (!lack.empty()) ranks_by_lack[lack].push_back(rank.record.rank);
    }
  }
  std::vector<std::string> sentences;
  for (auto& [lack, which] : ranks_by_lack) {
    std::ranges::sort(which);
    sentences.push_back(fmt::format("On {}, {}.", format_ranks(which), lack));
  }
  return sentences;
}

}  // namespace hccl_diag::collectives
