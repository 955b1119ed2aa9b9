hccl_diag_pytests()
