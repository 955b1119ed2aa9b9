add_subdirectory(targets)

hccl_diag_test(mutation_tests fuzz_targets)
