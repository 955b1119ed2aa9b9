#pragma once

#include "io/output/sink.hpp"
#include "pipeline/results/simulation.hpp"

namespace hccl_diag::pipeline {

/// msKPP's two statistics files.
void write_pipe_statistics(const Simulation& simulation, Sink& out);
void write_instruction_statistics(const Simulation& simulation, Sink& out);

/// Every instruction in cycles, by name of core, name of pipe and time.
void write_timeline(const Simulation& simulation, Sink& out);
void write_critical_path(const Simulation& simulation, Sink& out);
void write_stalls(const Simulation& simulation, Sink& out);

}  // namespace hccl_diag::pipeline
