hccl_diag_library(simulated_counters PUBLIC counters)
if(HCCL_DIAG_BUILD_BENCH)
  add_subdirectory(ticks)
endif()
