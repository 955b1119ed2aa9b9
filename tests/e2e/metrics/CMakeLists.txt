hccl_diag_pytests()

if(HCCL_DIAG_BUILD_MPI)
  add_subdirectory(two_phases)
endif()
