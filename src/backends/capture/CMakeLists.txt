add_subdirectory(format)
add_subdirectory(reader)
add_subdirectory(writer)
