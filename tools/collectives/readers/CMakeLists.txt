add_subdirectory(source)
add_subdirectory(ascend)

hccl_diag_library(job_readers PUBLIC job_source)
