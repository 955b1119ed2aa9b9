find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(common)
add_subdirectory(input)
add_subdirectory(output)
add_subdirectory(cli)
