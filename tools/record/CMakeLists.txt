hccl_diag_library(tools_record PUBLIC tools_common PRIVATE capture_reader counters tools_input ${CMAKE_DL_LIBS})
