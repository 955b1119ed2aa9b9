hccl_diag_library(tools_record PUBLIC tools_common PRIVATE capture_reader ${CMAKE_DL_LIBS})
