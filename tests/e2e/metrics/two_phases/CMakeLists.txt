find_package(MPI REQUIRED COMPONENTS C)

hccl_diag_program(two_phases MPI::MPI_C)
target_compile_options(two_phases PRIVATE -g -O2)
target_link_options(two_phases PRIVATE LINKER:--build-id)
set_target_properties(two_phases PROPERTIES UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
