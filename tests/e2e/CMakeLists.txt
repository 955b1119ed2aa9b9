hccl_diag_pytests()
add_subdirectory(serving)
