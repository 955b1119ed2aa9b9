hccl_diag_library(backends PUBLIC events)

add_subdirectory(capture)
add_subdirectory(profapi)
