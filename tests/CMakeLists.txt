include(Tests)

add_subdirectory(support)
if(HCCL_DIAG_BUILD_TOOLS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_subdirectory(src/sqlite)
  add_subdirectory(tools)
  add_subdirectory(e2e)
endif()
