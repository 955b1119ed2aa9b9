// What the processes' own reports add to a diagnosis.
#pragma once

#include <string>
#include <vector>

#include "analysis/hang/diagnosis.hpp"
#include "io/output/json_writer.hpp"
#include "job/reports.hpp"

namespace hccl_diag::collectives::hang {

struct ReportedVerdict {
  std::string headline;  ///< Empty where the ranks' calls decide the verdict.
  std::vector<Quote> quotes;
  /// These have no global rank, and so are missing from the diagnosis's lists.
  std::vector<ReportedProcess> suspects;
  std::vector<ReportedProcess> victims;
  std::vector<std::string> caveats;
};

/// Weighs `job.reports`, if it has any, against what `diagnosis` has found in the calls.
void add_reports(Diagnosis& diagnosis, const Job& job);

/// The quoted lines, for a terminal.
std::string evidence_text(const Diagnosis& diagnosis);
/// Writes the members "evidence", "unranked_suspects" and "unranked_victims".
void write_evidence(JsonWriter& json, const Diagnosis& diagnosis);

}  // namespace hccl_diag::collectives::hang
