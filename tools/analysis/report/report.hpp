#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/hang/diagnosis.hpp"
#include "analysis/slow/slow.hpp"

namespace hccl_diag::collectives {

/// Where the job stands, and the data that says so.
struct JobEnding {
  Job job;
  hang::Diagnosis diagnosis;
};

/// One HTML page that needs no other file: the verdicts, then the pictures and tables behind them. `origin` is a
/// sentence that says what made it from which files.
std::string report_html(const Job& job, const SlowAnalysis& slow, const std::optional<JobEnding>& ending,
                        std::string_view origin);

}  // namespace hccl_diag::collectives
