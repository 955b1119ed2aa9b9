hccl_diag_program(hccl-diag-bench-counters simulated_counters)
