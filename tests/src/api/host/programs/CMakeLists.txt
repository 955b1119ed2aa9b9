# Programs that must not link what host_test does.

add_executable(unloading_job unloading_job.c)
target_link_libraries(unloading_job PRIVATE hccl_diag_headers ${CMAKE_DL_LIBS})
target_compile_options(unloading_job PRIVATE -pedantic)
set_target_properties(unloading_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
add_dependencies(unloading_job hccl_diag)
