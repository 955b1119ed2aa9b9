hccl_diag_program(hccl-diag-bench workload stand_in_profapi stress support)
