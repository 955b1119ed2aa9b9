find_package(fmt REQUIRED)

add_subdirectory(support)
add_subdirectory(readers)
add_subdirectory(ascend)
add_subdirectory(cluster)
add_subdirectory(jobs)
add_subdirectory(timing)
