#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analysis/breakdown/breakdown.hpp"
#include "analysis/hang/diagnosis.hpp"
#include "analysis/report/late_steps.hpp"
#include "analysis/slow/slow.hpp"

namespace hccl_diag::collectives {

/// What the page needs of one window of a job. That of consecutive windows adds up to the job's.
struct ReportEvidence {
  SlowEvidence slow;
  Breakdown breakdown;
  LateSteps late;

  void merge(ReportEvidence later);
};

ReportEvidence gather_report_evidence(const Job& job);

/// Where the job stands, and the data that says so.
struct JobEnding {
  Job job;
  hang::Diagnosis diagnosis;
};

struct JobReport {
  SlowAnalysis slow;
  Breakdown breakdown;
  LateSteps late;
  std::optional<JobEnding> ending;
  std::string origin;                                         ///< A sentence that says what made it from which files.
  std::function<std::string(const CallSite&)> describe_site;  ///< Without it, calls show no call site.
};

/// Fills the first three members of the report. Here and below, `job` may be an outline without calls.
JobReport conclude(ReportEvidence evidence, const Job& job);

/// One HTML page that needs no other file: the verdicts, then the pictures and tables behind them.
std::string report_html(const JobReport& report, const Job& job);

}  // namespace hccl_diag::collectives
