#pragma once

#include <string>
#include <vector>

#include "analysis/hang/diagnosis.hpp"
#include "analysis/stacks/last_stacks.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/table.hpp"

namespace hccl_diag::collectives::hang {

/// "AllReduce #90 in tp3", or "Receive #7 from rank 2 in pp0".
std::string describe(const CallName& call);
/// "at AllReduce #90 in tp3, the count is 128 on rank 2 but 256 on ranks 0-1, 3".
std::string describe(const Mismatch& mismatch);

/// What the data does not show of those ranks, and how to see it.
std::string describe(BlindSpot spot, const std::vector<Rank>& ranks);

/// The verdict in a sentence or two, as plain text.
std::string headline_of(const Diagnosis& diagnosis, const Job& job);

/// Returns the job's caveats, and whatever else qualifies this verdict.
std::vector<std::string> caveats_of(const Diagnosis& diagnosis, const Job& job);

/// The ranks' last Python stacks, unless the job is healthy. Those of culprits and suspects come first.
std::vector<StackGroup> stacks_of(const Diagnosis& diagnosis, const Job& job);

Table culprit_table(const Diagnosis& diagnosis);
Table blocked_op_table(const Diagnosis& diagnosis);

/// The headline and all the evidence, for a terminal.
std::string hang_text(const Diagnosis& diagnosis, const Job& job);
/// A paragraph on how an earlier attempt ended.
std::string earlier_attempt_text(const Diagnosis& diagnosis, const Job& job);

/// Writes the members of the object that `hang --json` prints.
void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis, const Job& job);
/// Writes only its verdict, summary, culprits and first_to_stop.
void write_verdict(JsonWriter& json, const Diagnosis& diagnosis, const Job& job);
void write_verdict(JsonWriter& json, const Diagnosis& diagnosis, std::string_view summary);

}  // namespace hccl_diag::collectives::hang
