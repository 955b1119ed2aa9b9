# tests/src and tests/tools mirror src/ and tools/, with one test program for each folder there.
include(Tests)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# What the tests share.

hccl_diag_library(test_support FOLDER support PUBLIC Catch2::Catch2)
target_compile_options(test_support PRIVATE -O0)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS HCCL_DIAG_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(support/catch_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hccl_diag_library(capture_read_back FOLDER src/backends/capture/read_back PUBLIC backends test_support)
target_compile_options(capture_read_back PRIVATE -O0)
hccl_diag_library(capture_fuzz_target FOLDER src/backends/capture/fuzz PRIVATE backends)
hccl_diag_fuzzer(capture_fuzzer capture_fuzz_target fuzz_capture)

hccl_diag_test_program(list-capture list_capture backends)
add_subdirectory(replay)
add_subdirectory(ascend_stack)

# The libraries that run inside a job.

_hccl_diag_folder_sources(sqlite_tests src/support/sqlite)
hccl_diag_test(support_test src/support support)
hccl_diag_test(capture_test src/backends/capture backends capture_read_back capture_fuzz_target rapidcheck)
hccl_diag_test(profapi_test src/backends/profapi backends)
hccl_diag_test(actors_test src/actors actors rapidcheck)
hccl_diag_test(counters_test src/counters actors counters simulated_counters rapidcheck)
hccl_diag_test(device_tests src/device hcomm_diag_static)

# Each file of src/api/programs is a program that host_test starts or a library that it loads,
# and that must not link what host_test does.
_hccl_diag_folder_sources(api_programs src/api/programs)
function(api_test_program name)
  add_executable(${name} src/api/programs/${name}.c)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  string(TOUPPER ${name} macro)
  target_compile_definitions(host_test PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(host_test ${name})
endfunction()

hccl_diag_test(host_test src/api workload stand_in_profapi capture_read_back host)
target_compile_definitions(host_test PRIVATE HCCL_DIAG_LIBRARY="$<TARGET_FILE:hccl_diag>")
api_test_program(unloading_job hccl_diag_headers ${CMAKE_DL_LIBS})
target_compile_options(unloading_job PRIVATE -pedantic)
add_dependencies(unloading_job hccl_diag)
api_test_program(ending_job hccl_diag Threads::Threads)
add_library(threaded_hcomm SHARED src/api/programs/threaded_hcomm.c)
set_target_properties(threaded_hcomm PROPERTIES
  OUTPUT_NAME hcomm LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/threaded_hcomm")
target_compile_definitions(host_test PRIVATE THREADED_HCOMM="$<TARGET_FILE:threaded_hcomm>")
add_dependencies(host_test threaded_hcomm)

add_test(NAME "host_test: the library exports its C API and nothing else"
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:hccl_diag>"
    "-DEXPECTED=${CMAKE_CURRENT_SOURCE_DIR}/src/api/exports.txt" -P "${PROJECT_SOURCE_DIR}/cmake/CheckExports.cmake")

if(HCCL_DIAG_BUILD_BENCH)
  add_test(NAME "stress: a short run finds no breach" COMMAND hccl-diag-bench stress --seconds 3 --seed 1)
  foreach(fault lose repeat reorder late)
    set(name "stress: the planted fault '${fault}' is found")
    add_test(NAME "${name}" COMMAND hccl-diag-bench stress --seconds 0 --seed 1 --plant ${fault})
    set_tests_properties("${name}" PROPERTIES ENVIRONMENT HCCL_DIAG_ON_FULL=block
      PASS_REGULAR_EXPRESSION "BREACH: (communicator|[0-9]+ records came after STOP)")
  endforeach()
  add_test(NAME "bench: the standard op gives all its records" COMMAND hccl-diag-bench op --ops 1000 --idle-streams 100)
endif()

# The tools.

if(NOT HCCL_DIAG_BUILD_TOOLS)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(ZLIB REQUIRED)

hccl_diag_library(job_test_support FOLDER tools/support PUBLIC job_generator test_support tools_formats)
target_compile_options(job_test_support PRIVATE -O0)
hccl_diag_library(fuzz_targets FOLDER tools/fuzz/targets PUBLIC test_support tools_io
  PRIVATE counters tools_analysis tools_export tools_metrics tools_pipeline tools_serving serving_recorder)
target_compile_options(fuzz_targets PRIVATE -O0)
foreach(input IN ITEMS costs dump job logs metrics profile serving settings trace)
  hccl_diag_fuzzer(${input}_fuzzer fuzz_targets fuzz_${input})
endforeach()

hccl_diag_test(sqlite_test src/support/sqlite sqlite_wrapper)
hccl_diag_test(serving_recorder_test src/serving_recorder serving_recorder)
hccl_diag_test(job_generator_test bench/jobs backends job_generator tools_io)
hccl_diag_test(io_test tools/io tools_io ZLIB::ZLIB)
hccl_diag_test(job_test tools/job job_test_support tools_job)
hccl_diag_test(formats_test tools/formats job_test_support tools_analysis)
hccl_diag_test(analysis_test tools/analysis job_test_support tools_analysis)
hccl_diag_test(export_test tools/export job_test_support tools_export)
hccl_diag_test(live_test tools/live job_test_support tools_live)
hccl_diag_test(serving_test tools/serving tools_serving tools_io)
hccl_diag_test(pipeline_test tools/pipeline tools_pipeline)
hccl_diag_test(metrics_test tools/metrics tools_metrics)
hccl_diag_test(mutation_tests tools/fuzz fuzz_targets)

add_subdirectory(e2e)
