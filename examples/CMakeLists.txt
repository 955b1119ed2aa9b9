add_subdirectory(ring_all_reduce)

add_custom_target(demo_programs DEPENDS hccl-diag ring_all_reduce)
