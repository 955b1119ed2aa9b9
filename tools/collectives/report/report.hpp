#pragma once

#include <string>

#include "collectives/slow/slow.hpp"

namespace hccl_diag::collectives {

/// One HTML page that needs no other file: the verdicts, then the pictures and tables behind them.
std::string report_html(const Job& job, const SlowAnalysis& slow);

}  // namespace hccl_diag::collectives
