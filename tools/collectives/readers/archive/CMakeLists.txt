find_package(LibArchive REQUIRED)

hccl_diag_library(job_archive PUBLIC job_source tools_output PRIVATE capture_format LibArchive::LibArchive)
