hccl_diag_library(tools_live PUBLIC tools_analysis PRIVATE counters ${CMAKE_DL_LIBS})
