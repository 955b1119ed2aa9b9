add_subdirectory(model)
add_subdirectory(readers)
add_subdirectory(ascend)
add_subdirectory(cluster)
