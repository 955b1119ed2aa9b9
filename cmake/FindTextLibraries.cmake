# The libraries that decode text. Defines RapidJSON::Headers, utf8cpp::Headers and uchardet::Static.
find_path(RapidJSON_INCLUDE_DIR rapidjson/reader.h)
find_path(utf8cpp_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp)
find_path(uchardet_INCLUDE_DIR uchardet/uchardet.h)
find_library(uchardet_LIBRARY libuchardet.a)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(TextLibraries
  REQUIRED_VARS uchardet_LIBRARY uchardet_INCLUDE_DIR RapidJSON_INCLUDE_DIR utf8cpp_INCLUDE_DIR)

if(TextLibraries_FOUND AND NOT TARGET uchardet::Static)
  foreach(name RapidJSON utf8cpp)
    add_library(${name}::Headers INTERFACE IMPORTED)
    target_include_directories(${name}::Headers INTERFACE "${${name}_INCLUDE_DIR}")
  endforeach()

  # It is static so that a job which loads the serving recorder needs no further library. Debian's archive can be
  # linked into a shared library only if its symbols are hidden.
  add_library(uchardet::Static STATIC IMPORTED)
  set_target_properties(uchardet::Static PROPERTIES IMPORTED_LOCATION "${uchardet_LIBRARY}")
  target_include_directories(uchardet::Static INTERFACE "${uchardet_INCLUDE_DIR}")
  target_link_options(uchardet::Static INTERFACE "LINKER:--exclude-libs,libuchardet.a")
endif()
