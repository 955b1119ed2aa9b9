# Programs that must not link what host_test does.

add_executable(unloading_job unloading_job.c)
target_link_libraries(unloading_job PRIVATE hccl_diag_headers ${CMAKE_DL_LIBS})
target_compile_options(unloading_job PRIVATE -pedantic)
set_target_properties(unloading_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_dependencies(unloading_job hccl_diag)

find_package(Threads REQUIRED)
add_executable(ending_job ending_job.c)
target_link_libraries(ending_job PRIVATE hccl_diag Threads::Threads)
set_target_properties(ending_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
