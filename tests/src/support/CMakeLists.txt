hccl_diag_test(support_test support)
