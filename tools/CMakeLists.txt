find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter Development.Module)

# Where the Python package lies below the build tree, and below an installation.
set(HCCL_DIAG_PYTHON_DIR lib/hccl-diag/python)

add_subdirectory(common)
add_subdirectory(input)
add_subdirectory(output)
add_subdirectory(collectives)
add_subdirectory(metrics)
add_subdirectory(pipeline)
add_subdirectory(record)
add_subdirectory(serving)
add_subdirectory(cli)
