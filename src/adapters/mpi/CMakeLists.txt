# It needs no MPI to build, and links none: see abi.hpp.
hccl_diag_job_library(hccl_diag_mpi PRIVATE hccl_diag support Threads::Threads ${CMAKE_DL_LIBS})
