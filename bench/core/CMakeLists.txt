# The core's tests use the first two as well.
add_subdirectory(stand_in)
add_subdirectory(workload)
if(HCCL_DIAG_BUILD_BENCH)
  add_subdirectory(stress)
  add_subdirectory(program)
  add_subdirectory(peers)
endif()
