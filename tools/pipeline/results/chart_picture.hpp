#pragma once

#include "io/output/sink.hpp"
#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

/// The instruction pipeline chart as a PNG: a lane per pipe, and an arrow from each set to its wait.
void write_chart_picture(const Simulation& simulation, Sink& out);

}  // namespace hccl_diag::pipeline
