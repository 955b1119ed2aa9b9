hccl_diag_library(counters PUBLIC events support)
