add_subdirectory(setup)

hccl_diag_job_library(hccl_diag PUBLIC hccl_diag_headers PRIVATE host_setup capture_backend)
