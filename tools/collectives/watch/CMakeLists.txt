hccl_diag_library(job_watch PUBLIC job_hang job_live PRIVATE job_coverage)
