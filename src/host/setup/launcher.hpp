#pragma once

#include "events/process.hpp"
#include "support/environment.hpp"

namespace hccl_diag::api {

/// Fills in rank, world size, run, attempt and recording from what torchrun, msrun, MindCluster, MPI, Slurm and
/// `record` set. Where launchers are nested, the innermost counts.
void read_launcher(const Environment& environment, ProcessInfo& process);

/// This process, which began to record at `start`.
ProcessInfo describe_this_process(const Environment& environment, const Anchor& start);

}  // namespace hccl_diag::api
