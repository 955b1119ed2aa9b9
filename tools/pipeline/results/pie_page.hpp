#pragma once

#include "io/output/sink.hpp"
#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

/// A page with a pie chart of the cycles by instruction, and the same figures as a table.
void write_pie_page(const Simulation& simulation, Sink& out);

}  // namespace hccl_diag::pipeline
