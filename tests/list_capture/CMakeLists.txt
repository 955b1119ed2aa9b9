hccl_diag_program(list-capture backends)
target_compile_options(list-capture PRIVATE -O0)
set_target_properties(list-capture PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
