hccl_diag_library(capture_format PUBLIC events PRIVATE support)
