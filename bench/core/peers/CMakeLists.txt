find_package(LTTngUST QUIET)
find_package(spdlog QUIET)
if(NOT LTTngUST_FOUND OR NOT spdlog_FOUND OR CMAKE_CROSSCOMPILING OR HCCL_DIAG_SANITIZE)
  return()
endif()

hccl_diag_program(hccl-diag-peers workload stand_in_profapi actors backends LTTng::UST spdlog::spdlog)
