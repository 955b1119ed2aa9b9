add_subdirectory(runtime)

hccl_diag_library(actors PUBLIC actor_runtime backends counters)
