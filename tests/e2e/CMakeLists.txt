hccl_diag_pytests()
# These judge real timings. A test beside them may keep one rank from its core, and that rank would rightly be named.
set_tests_properties("mpi: test_counters" "mpi: test_slow_jobs" "pytorch: test_torch_npu" "pytorch: test_verdicts"
  "simulated_stack: test_simulated_slow" PROPERTIES RUN_SERIAL TRUE)

hccl_diag_test_program(capture_dump mpi/capture_dump backends tools_io)

if(HCCL_DIAG_BUILD_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  add_compile_definitions(OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  hccl_diag_test_program(every_call mpi/every_call MPI::MPI_C Threads::Threads)
  hccl_diag_test_program(faulty_job mpi/faulty_job MPI::MPI_C)
  target_compile_options(faulty_job PRIVATE -g)

  hccl_diag_test_program(two_phases metrics/two_phases MPI::MPI_C)
  target_compile_options(two_phases PRIVATE -g -O2)
  target_link_options(two_phases PRIVATE LINKER:--build-id)
  set_target_properties(two_phases PROPERTIES UNITY_BUILD OFF)
endif()
