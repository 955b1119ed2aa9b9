# xxHash, compiled into its user so that a job needs no further library. Defines xxHash::Inline.
find_path(xxHash_INCLUDE_DIR xxhash.h)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(xxHash REQUIRED_VARS xxHash_INCLUDE_DIR)

if(xxHash_FOUND AND NOT TARGET xxHash::Inline)
  add_library(xxHash::Inline INTERFACE IMPORTED)
  target_include_directories(xxHash::Inline INTERFACE "${xxHash_INCLUDE_DIR}")
  target_compile_definitions(xxHash::Inline INTERFACE XXH_INLINE_ALL)
endif()
