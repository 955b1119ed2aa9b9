#pragma once

namespace hccl_diag::mpi {

/// Asks the job's MPI which one it is, and sets `job_abi`. For an MPI whose interface we do not know, it warns and
/// returns false.
bool find_abi();

}  // namespace hccl_diag::mpi
