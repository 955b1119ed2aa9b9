hccl_diag_pytests()
# Costs are compared between two runs of a job, which a test beside them would disturb differently.
set_tests_properties("simulated_stack: test_simulated_slow" PROPERTIES RUN_SERIAL TRUE)
