hccl_diag_library(job_model PUBLIC capture_format events)
