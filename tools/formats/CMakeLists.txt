find_package(LibArchive REQUIRED)

hccl_diag_library(tools_formats PUBLIC tools_job PRIVATE LibArchive::LibArchive sqlite_wrapper)
