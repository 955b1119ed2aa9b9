add_subdirectory(hccl)
if(HCCL_DIAG_BUILD_MPI)
  add_subdirectory(mpi)
endif()
