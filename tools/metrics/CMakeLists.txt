add_subdirectory(config)
add_subdirectory(symbols)
add_subdirectory(tree)
add_subdirectory(views)
