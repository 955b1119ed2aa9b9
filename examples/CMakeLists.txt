add_subdirectory(ring_all_reduce)
add_subdirectory(simulated_stack)

add_custom_target(demo_programs DEPENDS hccl-diag hccl_diag_hccl simulated-job)
