find_package(fmt REQUIRED)

hccl_diag_test(serving_recorder_test serving_recorder)
