hccl_diag_library(workload PUBLIC hccl_diag)
