hccl_diag_program(ring_all_reduce hccl_diag)
# So that `hccl-diag metrics` can show its lines.
target_compile_options(ring_all_reduce PRIVATE -g)
