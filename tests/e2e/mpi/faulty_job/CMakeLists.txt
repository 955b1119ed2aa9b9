hccl_diag_program(faulty_job MPI::MPI_C)
target_compile_options(faulty_job PRIVATE -g)
