#pragma once

#include <string>

#include "analysis/summary/summary.hpp"
#include "io/output/sink.hpp"
#include "io/output/table.hpp"

// These look at no call of the job, so a job whose ranks have been stripped of their calls will do.

namespace hccl_diag::collectives {

/// The tables have every row. Kinds and communicators are sorted by time, the longest first.
struct SummaryTables {
  Table by_kind;
  Table by_size;
  Table by_communicator;
  Table by_rank;
};

SummaryTables tabulate(const Summary& summary, const Job& job);

std::string summary_text(const Summary& summary, const Job& job);
void write_summary_json(Sink& out, const Summary& summary, const Job& job);

}  // namespace hccl_diag::collectives
