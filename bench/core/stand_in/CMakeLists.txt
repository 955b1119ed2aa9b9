# It lies apart from lib/, so that no job finds it. Programs link it, and libhccl_diag.so then finds it already loaded.
add_library(stand_in_profapi SHARED stand_in.cpp)
target_link_libraries(stand_in_profapi PUBLIC backends)
_hccl_diag_expose_folder(stand_in_profapi PUBLIC)
set_target_properties(stand_in_profapi PROPERTIES
  OUTPUT_NAME profapi LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" CXX_VISIBILITY_PRESET default)
# Unlike RUNPATH, RPATH wins over LD_LIBRARY_PATH, where an Ascend host has the real library.
target_link_options(stand_in_profapi INTERFACE "LINKER:--disable-new-dtags")
