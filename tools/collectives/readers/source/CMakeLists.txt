hccl_diag_library(job_source PUBLIC job_model tools_common PRIVATE support tools_input)
