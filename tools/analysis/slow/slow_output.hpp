// The findings of `slow` in words, tables and JSON.
#pragma once

#include <string>
#include <vector>

#include "analysis/slow/slow.hpp"
#include "io/output/sink.hpp"
#include "io/output/table.hpp"

namespace hccl_diag::collectives {

struct SlowWords {
  std::string headline;               ///< The verdict.
  std::vector<std::string> findings;  ///< Sentences on what else was found.
  std::vector<std::string> caveats;   ///< Sentences on what the data lacks.
};

SlowWords put_into_words(const SlowAnalysis& slow, const Job& job);

/// "rank 3 -> rank 4 (HCCS)" or "tp0 (ranks 0-7)".
std::string describe_route(const SlowLink& link);
/// Returns the cause as `--json` spells it.
std::string_view name_of_cause(const Straggler& culprit);
/// Returns the cause in a word or two, for a table.
std::string_view cause_in_words(const Straggler& culprit);

/// Returns all ranks: the culprits first, and then the others by their excess.
std::vector<Rank> ranks_by_blame(const SlowAnalysis& slow);

/// What the columns of `rank_table` mean.
std::string_view rank_table_legend(const SlowAnalysis& slow);
/// Has a row for every rank, in the order of `ranks_by_blame`.
Table rank_table(const SlowAnalysis& slow, const Job& job);
/// Has a row for each culprit, with its host, its cause and the time in which it was slow.
Table culprit_table(const SlowAnalysis& slow, const Job& job);
/// Has a row for each finding, with the gain from fixing it.
Table finding_table(const SlowAnalysis& slow);
Table slow_link_table(const SlowAnalysis& slow);
/// Has a row for each kind and size of op, and optionally each communicator. The row with most time comes first.
Table op_table(const SlowAnalysis& slow, bool by_communicator);

/// Nanoseconds as the milliseconds of a JSON member, to the microsecond.
double json_ms(double nanoseconds);

std::string slow_text(const SlowAnalysis& slow, const Job& job);
void write_slow_json(Sink& out, const SlowAnalysis& slow, const Job& job);

}  // namespace hccl_diag::collectives
