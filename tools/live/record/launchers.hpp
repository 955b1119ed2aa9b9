#pragma once

#include <span>
#include <string>

#include "live/record/job_environment.hpp"

namespace hccl_diag::record {

/// Whether `command` is mpirun or its like, perhaps behind a program such as `env` or `timeout`.
bool runs_mpi_launcher(std::span<const std::string> command);

/// The rank that an MPI launcher gave the process with this environment. Empty if none started it.
std::string mpi_rank(const JobEnvironment& environment);

}  // namespace hccl_diag::record
