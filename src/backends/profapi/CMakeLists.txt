add_subdirectory(wire)

hccl_diag_library(profapi_backend PUBLIC backends profapi_wire support)
