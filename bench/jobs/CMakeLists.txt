find_package(fmt REQUIRED)

hccl_diag_library(job_generator PUBLIC events PRIVATE capture_reader capture_writer tools_common)
add_subdirectory(generate)
