find_package(MPI REQUIRED COMPONENTS C)

hccl_diag_job_library(hccl_diag_mpi PRIVATE hccl_diag support MPI::MPI_C)
target_compile_definitions(hccl_diag_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(hccl_diag_mpi PROPERTIES BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON)
