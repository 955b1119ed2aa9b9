hccl_diag_library(serving_recorder PUBLIC actors sqlite_wrapper)

add_subdirectory(api)
