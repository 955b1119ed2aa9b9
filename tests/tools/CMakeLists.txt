add_subdirectory(common)
add_subdirectory(input)
add_subdirectory(output)
add_subdirectory(pipeline)
