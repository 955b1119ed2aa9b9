#pragma once

#include "io/output/sink.hpp"
#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

/// One page with the warnings, a chart that zooms down to single instructions, and the tables.
void write_chart_page(const Simulation& simulation, Sink& out);

}  // namespace hccl_diag::pipeline
