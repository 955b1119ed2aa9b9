#pragma once

#include <span>
#include <string>

#include "record/job_environment.hpp"

namespace hccl_diag::record {

/// Whether `command` is mpirun or its like, perhaps behind a program such as `env` or `timeout`.
bool runs_mpi_launcher(std::span<const std::string> command);

/// Whether the process with this environment is a rank of an MPI job.
bool started_by_mpi_launcher(const JobEnvironment& environment);

}  // namespace hccl_diag::record
