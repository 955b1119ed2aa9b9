hccl_diag_job_library(hccl_diag_hccl PRIVATE hccl_diag actors)
target_compile_definitions(hccl_diag_hccl PRIVATE HCCL_DIAG_HOST_SONAME="$<TARGET_SONAME_FILE_NAME:hccl_diag>")
