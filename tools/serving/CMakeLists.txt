add_subdirectory(model)
add_subdirectory(read)
add_subdirectory(analysis)
add_subdirectory(tables)
add_subdirectory(timeline)
add_subdirectory(present)

hccl_diag_library(tools_serving PUBLIC serving_model PRIVATE serving_present serving_tables serving_timeline)
