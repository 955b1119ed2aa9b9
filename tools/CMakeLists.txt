# CMake pads a RUNPATH that installation will change with empty entries, which the loader takes for the working
# directory. So the build tree and the installation get the same one.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter Development.Module)

# Where the Python package lies below the build tree, and below an installation.
set(HCCL_DIAG_PYTHON_DIR lib/hccl-diag/python)

if(NOT HCCL_DIAG_OPTIMISE_TOOLS)
  add_compile_options(-O0)
endif()

# A folder includes only those above it.
add_subdirectory(io)
add_subdirectory(job)
add_subdirectory(formats)
add_subdirectory(analysis)
add_subdirectory(export)
add_subdirectory(live)
add_subdirectory(serving)
add_subdirectory(pipeline)
add_subdirectory(metrics)
add_subdirectory(python)
add_subdirectory(cli)

# Nearly every file of the tool includes these, and parsing them takes seconds each time.
target_precompile_headers(tools_job PRIVATE ${HCCL_DIAG_STANDARD_HEADERS} <fmt/format.h> <simdjson.h>)
foreach(target IN ITEMS tools_formats tools_analysis tools_export tools_live tools_serving tools_pipeline tools_metrics)
  target_precompile_headers(${target} REUSE_FROM tools_job)
endforeach()
