add_subdirectory(capture)
