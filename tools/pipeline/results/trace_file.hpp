#pragma once

#include "io/output/sink.hpp"
#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

/// msKPP's trace.json, except that flags have their true length. A wait is drawn from when its pipe became free.
void write_trace(const Simulation& simulation, Sink& out);

}  // namespace hccl_diag::pipeline
