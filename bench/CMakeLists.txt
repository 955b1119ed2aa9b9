find_package(Threads REQUIRED)

# The stand-in for libprofapi lies apart from lib/, so that no job finds it. Programs link it, and libhccl_diag.so then
# finds it already loaded.
add_library(stand_in_profapi SHARED core/stand_in/stand_in.cpp)
target_link_libraries(stand_in_profapi PUBLIC backends)
_hccl_diag_expose_folder(stand_in_profapi PUBLIC core/stand_in)
set_target_properties(stand_in_profapi PROPERTIES
  OUTPUT_NAME profapi LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/core/stand_in" CXX_VISIBILITY_PRESET default)
# Unlike RUNPATH, RPATH wins over LD_LIBRARY_PATH, where an Ascend host has the real library.
target_link_options(stand_in_profapi INTERFACE "LINKER:--disable-new-dtags")

hccl_diag_library(workload FOLDER core/workload PUBLIC hccl_diag)
hccl_diag_program(hccl-diag-bench-counters FOLDER counters/ticks simulated_counters)
hccl_diag_library(simulated_counters FOLDER counters PUBLIC counters)

if(HCCL_DIAG_BUILD_TOOLS)
  find_package(CLI11 REQUIRED)
  find_package(fmt REQUIRED)
  hccl_diag_program(generate-job FOLDER jobs/generate CLI11::CLI11 job_generator tools_io)
  target_compile_options(generate-job PRIVATE -O0)
  hccl_diag_library(job_generator FOLDER jobs PUBLIC events PRIVATE backends tools_io)
endif()

# The tests use what stands above, and only the benchmarks use the rest.
if(NOT HCCL_DIAG_BUILD_BENCH)
  return()
endif()

hccl_diag_library(stress FOLDER core/stress PRIVATE workload stand_in_profapi backends support Threads::Threads)
hccl_diag_program(hccl-diag-bench FOLDER core/program workload stand_in_profapi stress support)

find_package(LTTngUST QUIET)
find_package(spdlog QUIET)
if(LTTngUST_FOUND AND spdlog_FOUND AND NOT CMAKE_CROSSCOMPILING AND NOT HCCL_DIAG_SANITIZE)
  hccl_diag_program(hccl-diag-peers FOLDER core/peers
    workload stand_in_profapi actors backends LTTng::UST spdlog::spdlog)
endif()

if(HCCL_DIAG_BUILD_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  hccl_diag_program(hccl-diag-bench-truth FOLDER truth MPI::MPI_C)
  target_compile_definitions(hccl-diag-bench-truth PRIVATE _POSIX_C_SOURCE=200809L)
endif()
