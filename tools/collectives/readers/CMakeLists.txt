add_subdirectory(source)

hccl_diag_library(job_readers PUBLIC job_source)
