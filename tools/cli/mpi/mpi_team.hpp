// How the processes of MPI_COMM_WORLD tell each other their results. MPI must be initialised.
#pragma once

#include <exception>

#include "cli/team.hpp"

namespace hccl_diag::cli {

/// Thrown out of an exchange when another process has given up, and has said why.
struct PartnerFailed : std::exception {};

Team mpi_team();

/// Each process calls this once at its end, unless it has met `PartnerFailed`. A failure ends the others' next
/// exchange, so none waits for ever. Returns the first process that failed, or the size of the team.
std::size_t finish_team(bool failed);

}  // namespace hccl_diag::cli
