hccl_diag_pytests()
# A test beside this one may keep one rank from its core for long, and that rank would rightly be named.
set_tests_properties("mpi: test_slow_jobs" PROPERTIES RUN_SERIAL TRUE)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_compile_options(-O0)
add_subdirectory(capture_dump)
if(HCCL_DIAG_BUILD_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  add_compile_definitions(OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_subdirectory(every_call)
  add_subdirectory(faulty_job)
endif()
