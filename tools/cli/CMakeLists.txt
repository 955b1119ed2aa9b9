find_package(CLI11 REQUIRED)

hccl_diag_program(hccl-diag CLI11::CLI11 tools_export tools_live tools_metrics tools_serving)
target_compile_definitions(hccl-diag PRIVATE HCCL_DIAG_VERSION="${PROJECT_VERSION}")
target_compile_definitions(hccl-diag PRIVATE HCCL_DIAG_PYTHON_DIR="${HCCL_DIAG_PYTHON_DIR}")
# Nothing here is hot, and optimising CLI11 is slow. Not -O0: the linker keeps these files' copies of shared templates,
# such as std::string's, for the whole program.
if(HCCL_DIAG_OPTIMISE_TOOLS)
  target_compile_options(hccl-diag PRIVATE -O1)
endif()
add_dependencies(hccl-diag pipeline_python)
# `record` preloads these.
add_dependencies(hccl-diag hccl_diag hccl_diag_hccl)
if(HCCL_DIAG_BUILD_MPI)
  add_dependencies(hccl-diag hccl_diag_mpi)
endif()
# It links one MPI, which a wheel cannot count on.
if(HCCL_DIAG_BUILD_MPI AND NOT SKBUILD)
  add_subdirectory(mpi)
endif()

install(TARGETS hccl-diag RUNTIME DESTINATION bin)

# Has the tool write one of its own descriptions to a path below the build tree and the installation.
function(_hccl_diag_describe kind path)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  add_custom_command(TARGET hccl-diag POST_BUILD COMMAND hccl-diag --describe ${kind} > "${PROJECT_BINARY_DIR}/${path}")
  install(FILES "${PROJECT_BINARY_DIR}/${path}" DESTINATION "${folder}")
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  _hccl_diag_describe(man share/man/man1/hccl-diag.1)
  _hccl_diag_describe(bash share/bash-completion/completions/hccl-diag)
endif()
