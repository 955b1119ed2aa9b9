add_subdirectory(wire)
add_subdirectory(device)

hccl_diag_library(profapi_backend PUBLIC backends profapi_wire support)
