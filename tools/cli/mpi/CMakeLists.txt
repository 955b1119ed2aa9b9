find_package(MPI REQUIRED COMPONENTS C)

hccl_diag_program(hccl-diag-mpi MPI::MPI_C)
target_sources(hccl-diag-mpi PRIVATE ../command_line.cpp ../job_options.cpp ../report.cpp ../slow.cpp ../summary.cpp
  ../windows.cpp ../manual/bash_completion.cpp ../manual/help_text.cpp ../manual/man_page.cpp)
# The files that it shares with the plain tool are built in the same way.
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
  get_target_property(value hccl-diag ${property})
  set_property(TARGET hccl-diag-mpi APPEND PROPERTY ${property} ${value})
endforeach()
target_compile_definitions(hccl-diag-mpi PRIVATE HCCL_DIAG_WITH_TEAM OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
install(TARGETS hccl-diag-mpi RUNTIME DESTINATION bin)
