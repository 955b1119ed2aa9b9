// What a capture says of a process's cards as a whole.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "job/job_assembly.hpp"

namespace hccl_diag::collectives {

/// The latest note of each kind.
using CardNotes = std::map<CardNoteKind, CardNote>;

void keep_latest(CardNotes& notes, const CardNote& note);

/// A fault that no later recovery has made a thing of the past.
std::optional<CardFault> unrecovered_fault(const CardNotes& notes);

/// A sentence for each thing that kept the recording from seeing the cards of these ranks.
std::vector<std::string> describe_card_notes(std::span<const UnmatchedRank> ranks);

}  // namespace hccl_diag::collectives
