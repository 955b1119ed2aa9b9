// The JSON that the page's scripts read. It is private to them. Times are in nanoseconds.
#pragma once

#include <string>

#include "analysis/report/report.hpp"
#include "io/charts/chart.hpp"

namespace hccl_diag::collectives {

/// The ranks, communicators, findings and late calls, for report_explorer.js.
std::string explorer_data(const JobReport& report, const Job& job);

/// A picture's values, for report_tooltips.js.
std::string chart_data(const chart::HeatMap& map);
std::string chart_data(const chart::Bars& bars);
std::string chart_data(const chart::Lines& lines);

}  // namespace hccl_diag::collectives
