add_subdirectory(programs)

hccl_diag_test(host_test workload stand_in_profapi capture_read_back host)
target_compile_definitions(host_test PRIVATE
  HCCL_DIAG_LIBRARY="$<TARGET_FILE:hccl_diag>" UNLOADING_JOB="$<TARGET_FILE:unloading_job>"
  ENDING_JOB="$<TARGET_FILE:ending_job>")
add_dependencies(host_test unloading_job ending_job)

add_test(NAME "host_test: the library exports its C API and nothing else"
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:hccl_diag>"
    "-DEXPECTED=${CMAKE_CURRENT_SOURCE_DIR}/exports.txt" -P "${PROJECT_SOURCE_DIR}/cmake/CheckExports.cmake")
