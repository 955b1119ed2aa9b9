# `record` puts this folder on the job's PYTHONPATH. It finds libhccl_diag.so two levels above it.
set(destination lib/hccl-diag/pytorch)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.py)
foreach(file IN LISTS files)
  configure_file("${file}" "${PROJECT_BINARY_DIR}/${destination}/${file}" COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES "${file}" DESTINATION "${destination}/${folder}")
endforeach()
