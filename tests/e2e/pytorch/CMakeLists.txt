hccl_diag_pytests()
# A test beside these may keep one rank from its core for long, and that rank would rightly be named.
set_tests_properties("pytorch: test_verdicts" "pytorch: test_torch_npu" PROPERTIES RUN_SERIAL TRUE)
