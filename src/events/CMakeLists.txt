hccl_diag_library(events)
