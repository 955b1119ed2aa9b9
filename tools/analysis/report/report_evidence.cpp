#include "analysis/report/report.hpp"

namespace hccl_diag::collectives {

void ReportEvidence::merge(ReportEvidence later) {
  slow.merge(std::move(later.slow));
  breakdown.merge(later.breakdown);
  late.merge(std::move(later.late));
}

ReportEvidence gather_report_evidence(const Job& job) {
  const ExecutionGraph graph(job);
  const Clocks clocks = align_clocks(job);
  const Splits splits(graph, clocks);
  ReportEvidence evidence{gather_evidence(graph, clocks, splits), break_down(job, splits)};
  evidence.late = find_late_steps(graph, clocks, splits, evidence.slow);
  return evidence;
}

JobReport conclude(ReportEvidence evidence, const Job& job) {
  return {conclude(std::move(evidence.slow), job), std::move(evidence.breakdown), std::move(evidence.late)};
}

}  // namespace hccl_diag::collectives
