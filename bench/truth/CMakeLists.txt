find_package(MPI REQUIRED COMPONENTS C)

hccl_diag_program(hccl-diag-bench-truth MPI::MPI_C)
target_compile_definitions(hccl-diag-bench-truth PRIVATE _POSIX_C_SOURCE=200809L)
