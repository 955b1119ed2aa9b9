add_library(hccl_diag_headers INTERFACE)
target_include_directories(hccl_diag_headers INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" "$<INSTALL_INTERFACE:include>")
