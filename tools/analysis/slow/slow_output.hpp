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
/// The word of `--json`.
std::string_view name_of_cause(const Straggler& culprit);
/// A word or two, for a table.
std::string_view cause_in_words(const Straggler& culprit);

/// The culprits first, then by excess.
std::vector<Rank> ranks_by_blame(const SlowAnalysis& slow);

/// What the columns of `rank_table` mean.
std::string_view rank_table_legend(const SlowAnalysis& slow);
/// Every rank, by blame.
Table rank_table(const SlowAnalysis& slow, const Job& job);
/// Who, where, why and when.
Table culprit_table(const SlowAnalysis& slow, const Job& job);
/// What to fix, and what that wins.
Table finding_table(const SlowAnalysis& slow);
Table slow_link_table(const SlowAnalysis& slow);
/// By kind and size, or by communicator too. The most time comes first.
Table op_table(const SlowAnalysis& slow, bool by_communicator);

/// Nanoseconds as the milliseconds of a JSON member, to the microsecond.
double json_ms(double nanoseconds);

std::string slow_text(const SlowAnalysis& slow, const Job& job);
void write_slow_json(Sink& out, const SlowAnalysis& slow, const Job& job);

}  // namespace hccl_diag::collectives
