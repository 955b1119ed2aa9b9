find_package(Threads REQUIRED)

if(HCCL_DIAG_BUILD_TOOLS)
  add_subdirectory(sqlite)
endif()
