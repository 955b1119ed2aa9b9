hccl_diag_test(output_test tools_output)

add_subdirectory(charts)
