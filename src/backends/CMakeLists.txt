hccl_diag_library(backends PUBLIC events support)
