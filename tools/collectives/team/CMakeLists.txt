hccl_diag_library(job_team)
