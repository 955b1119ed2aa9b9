find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

add_subdirectory(support)
foreach(folder IN ITEMS io job formats analysis export live serving pipeline metrics fuzz)
  add_subdirectory(${folder})
endforeach()
