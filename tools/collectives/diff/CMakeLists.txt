hccl_diag_library(job_diff PUBLIC job_slow PRIVATE job_coverage tools_common)
