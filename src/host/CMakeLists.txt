hccl_diag_library(host PUBLIC actors hccl_diag_headers)
