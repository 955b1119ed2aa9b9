hccl_diag_pytests()
add_subdirectory(serving)
add_subdirectory(metrics)
add_subdirectory(conformance)
