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
