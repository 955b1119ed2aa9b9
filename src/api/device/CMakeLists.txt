hccl_diag_job_library(hcomm_diag PUBLIC hccl_diag_headers PRIVATE profapi_device)

# The same in one archive, to be built into the card's kernel library.
get_target_property(sources hcomm_diag SOURCES)
add_library(hcomm_diag_static STATIC ${sources} $<TARGET_OBJECTS:profapi_device> $<TARGET_OBJECTS:events>)
target_link_libraries(hcomm_diag_static PUBLIC hccl_diag_headers PRIVATE profapi_device)
_hccl_diag_expose_folder(hcomm_diag_static PRIVATE)
set_target_properties(hcomm_diag_static PROPERTIES
  OUTPUT_NAME hcomm_diag ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
