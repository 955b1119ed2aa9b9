find_package(Threads REQUIRED)

hccl_diag_program(every_call MPI::MPI_C Threads::Threads)
