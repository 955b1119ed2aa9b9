hccl_diag_library(job_model PUBLIC job_team capture_format events)
