hccl_diag_test(profapi_test backends)
