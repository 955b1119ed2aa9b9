find_package(fmt REQUIRED)

hccl_diag_library(job_generator PUBLIC events PRIVATE backends tools_io)
add_subdirectory(generate)
