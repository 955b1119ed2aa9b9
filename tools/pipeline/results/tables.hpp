#pragma once

#include "io/output/table.hpp"
#include "pipeline/results/simulation.hpp"

// The tables that the terminal and the page both show.

namespace hccl_diag::pipeline {

Table pipe_table(const Simulation& simulation);
Table critical_path_table(const Simulation& simulation);
Table stall_table(const Simulation& simulation);
Table instruction_table(const Simulation& simulation);

/// "47,120 cycles (25.5 us)"
std::string total_time_text(const Simulation& simulation);

}  // namespace hccl_diag::pipeline
