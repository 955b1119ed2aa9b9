add_subdirectory(format)
add_subdirectory(reader)
add_subdirectory(writer)

hccl_diag_library(capture_backend PUBLIC backends capture_writer)
