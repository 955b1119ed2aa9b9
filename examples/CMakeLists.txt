hccl_diag_program(ring_all_reduce FOLDER ring_all_reduce hccl_diag)
# Debug information lets `hccl-diag metrics` show its lines.
target_compile_options(ring_all_reduce PRIVATE -g)

add_subdirectory(simulated_stack)

add_custom_target(demo_programs DEPENDS hccl-diag hccl_diag_hccl simulated-job)
