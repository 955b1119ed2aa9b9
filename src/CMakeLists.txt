find_package(Threads REQUIRED)
find_package(Asio REQUIRED)
find_package(ConcurrentQueue REQUIRED)
find_package(fmt REQUIRED)
find_package(xxHash REQUIRED)

add_subdirectory(events)
add_subdirectory(support)
add_subdirectory(saved_text)
add_subdirectory(backends)

if(HCCL_DIAG_BUILD_TOOLS)
  add_subdirectory(sqlite)
endif()
