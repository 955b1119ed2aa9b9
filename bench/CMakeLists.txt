if(HCCL_DIAG_BUILD_MPI)
  add_subdirectory(truth)
endif()
