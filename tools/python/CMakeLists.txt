set(PYBIND11_NOPYTHON ON)  # Only its headers are used, with the Python found above.
find_package(pybind11 CONFIG REQUIRED)

# The package lies at the same place relative to bin/ in the build tree and in an installation.
set(package "${HCCL_DIAG_PYTHON_DIR}/hccl_diag")

_hccl_diag_folder_sources(sources)
Python3_add_library(pipeline_python MODULE WITH_SOABI ${sources})
_hccl_diag_expose_folder(pipeline_python PRIVATE)
target_link_libraries(pipeline_python PRIVATE pybind11::pybind11_headers tools_pipeline)
target_compile_options(pipeline_python PRIVATE -ffp-contract=off)
target_link_options(pipeline_python PRIVATE "LINKER:--as-needed" "LINKER:--exclude-libs,ALL")
set_target_properties(pipeline_python PROPERTIES
  OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${package}/pipeline")
install(TARGETS pipeline_python LIBRARY DESTINATION "${package}/pipeline")

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/hccl_diag"
  hccl_diag/*.py hccl_diag/*.pyi hccl_diag/py.typed)
foreach(file IN LISTS files)
  configure_file("hccl_diag/${file}" "${PROJECT_BINARY_DIR}/${package}/${file}" COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES "hccl_diag/${file}" DESTINATION "${package}/${folder}")
endforeach()
