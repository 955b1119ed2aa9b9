hccl_diag_library(profapi_wire PUBLIC events)
