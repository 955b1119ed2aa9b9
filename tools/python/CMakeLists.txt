# The package lies at the same place relative to bin/ in the build tree and in an installation.
set(package "${HCCL_DIAG_PYTHON_DIR}/hccl_diag")

_hccl_diag_folder_sources(sources)
# The engine keeps to the stable ABI, so one build serves every Python from 3.9. It needs only Python's headers.
add_library(pipeline_python MODULE ${sources})
target_include_directories(pipeline_python SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_compile_definitions(pipeline_python PRIVATE Py_LIMITED_API=0x03090000)
_hccl_diag_expose_folder(pipeline_python PRIVATE)
target_link_libraries(pipeline_python PRIVATE tools_pipeline)
target_compile_options(pipeline_python PRIVATE -ffp-contract=off)
target_link_options(pipeline_python PRIVATE "LINKER:--as-needed" "LINKER:--exclude-libs,ALL")
set_target_properties(pipeline_python PROPERTIES PREFIX "" OUTPUT_NAME _engine SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${package}/pipeline")
install(TARGETS pipeline_python LIBRARY DESTINATION "${package}/pipeline")
# Python would prefer an engine for its own version, which an earlier release may have left in the build tree.
file(GLOB stale "${PROJECT_BINARY_DIR}/${package}/pipeline/_engine.cpython-*.so")
if(stale)
  file(REMOVE ${stale})
endif()

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/hccl_diag"
  hccl_diag/*.py hccl_diag/*.pyi hccl_diag/py.typed)
foreach(file IN LISTS files)
  configure_file("hccl_diag/${file}" "${PROJECT_BINARY_DIR}/${package}/${file}" COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES "hccl_diag/${file}" DESTINATION "${package}/${folder}")
endforeach()

# Below /usr, this puts the package on the path of Debian's Python.
file(CONFIGURE OUTPUT hccl_diag.pth CONTENT "../../../${HCCL_DIAG_PYTHON_DIR}\n")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/hccl_diag.pth" DESTINATION lib/python3/dist-packages)
