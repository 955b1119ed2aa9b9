# fmt is compiled into text.cpp, so that a job needs no libfmt. Other files see only its declarations.
hccl_diag_library(support PUBLIC events ${CMAKE_DL_LIBS} PRIVATE fmt::fmt-header-only xxHash::Inline)
target_include_directories(support SYSTEM INTERFACE
  "$<BUILD_INTERFACE:$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>>")
