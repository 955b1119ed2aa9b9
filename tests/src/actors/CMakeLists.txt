hccl_diag_test(actors_test actors rapidcheck)
