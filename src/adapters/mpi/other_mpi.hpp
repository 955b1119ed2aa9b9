// Preloading the adapter also loads the MPI that it was built with, whose functions would then stand in front of those
// of a program's own, different MPI. So before `main`, such a program is started again without the adapter.
#pragma once

namespace hccl_diag::mpi {

/// Whether the program, or the launcher that started it, belongs to an MPI other than the adapter's.
bool program_has_other_mpi();

}  // namespace hccl_diag::mpi
