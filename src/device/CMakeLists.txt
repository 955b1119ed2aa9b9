hccl_diag_job_library(hcomm_diag PUBLIC hccl_diag_headers PRIVATE backends)

# The same in one archive, to be built into the card's kernel library.
add_library(hcomm_diag_static STATIC $<TARGET_OBJECTS:hcomm_diag> $<TARGET_OBJECTS:events>)
target_link_libraries(hcomm_diag_static PUBLIC hccl_diag_headers)
set_target_properties(hcomm_diag_static PROPERTIES
  LINKER_LANGUAGE CXX OUTPUT_NAME hcomm_diag ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
