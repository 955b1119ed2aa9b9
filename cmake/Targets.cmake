# A folder is a target: these functions build every .cpp and .c file in and below the calling folder, but for the
# subfolders that have a CMakeLists.txt of their own.

function(_hccl_diag_folder_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/*.c")
  file(GLOB_RECURSE lists "${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt")
  list(REMOVE_ITEM lists "${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt")
  set(own "")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    set(is_foreign FALSE)
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH other)
      if(NOT is_foreign)
        cmake_path(IS_PREFIX other "${folder}" is_foreign)
      endif()
    endforeach()
    if(NOT is_foreign)
      list(APPEND own "${source}")
      # A unity build joins the files of one subfolder, so private names need to be unique only within it.
      file(RELATIVE_PATH group "${PROJECT_SOURCE_DIR}" "${folder}")
      string(MAKE_C_IDENTIFIER "${group}" group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
    endif()
  endforeach()
  set(${result} "${own}" PARENT_SCOPE)
endfunction()

# Lets `target` include the calling folder by its path below src/ or tools/ ("actors/runtime/lane.hpp"; for tests/
# and bench/, by its whole path). The include root holds a link to that folder alone, so including a folder that
# the target does not depend on fails to build.
function(_hccl_diag_expose_folder target scope)
  file(RELATIVE_PATH prefix "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(prefix MATCHES "^(src|tools)/(.*)")
    set(prefix "${CMAKE_MATCH_2}")
  endif()
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET prefix PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${prefix}" SYMBOLIC)
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${root}>")
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# hccl_diag_library(NAME [PUBLIC deps...] [PRIVATE deps...]): a static library, or headers only if it has no source.
function(hccl_diag_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  _hccl_diag_folder_sources(sources)
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    _hccl_diag_expose_folder(${name} PUBLIC)
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_PUBLIC})
    _hccl_diag_expose_folder(${name} INTERFACE)
  endif()
endfunction()

# hccl_diag_program(NAME deps...): an executable in bin/.
function(hccl_diag_program name)
  _hccl_diag_folder_sources(sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  _hccl_diag_expose_folder(${name} PRIVATE)
endfunction()

# hccl_diag_job_library(NAME [PUBLIC deps...] [PRIVATE deps...]): a shared library that is loaded into other
# people's processes. It exports what the folder's exports.map lists, and stays mapped after dlclose because its
# threads may still run.
function(hccl_diag_job_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  _hccl_diag_folder_sources(sources)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  add_library(${name} SHARED ${sources})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}" "LINKER:-z,nodelete" "LINKER:--as-needed")
  # Preloaded, a shared libstdc++ would take the place of the job's own, which in a conda environment is often newer.
  if(NOT HCCL_DIAG_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ "LINKER:--gc-sections")
  endif()
  set_target_properties(${name} PROPERTIES
    LINK_DEPENDS "${exports}" VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN")
  _hccl_diag_expose_folder(${name} PRIVATE)
  install(TARGETS ${name} EXPORT hccl_diag LIBRARY DESTINATION lib)
  add_library(hccl_diag::${name} ALIAS ${name})
endfunction()

# hccl_diag_embed(TARGET files...): `#include "embedded/page.css.inc"` in TARGET yields page.css as a string literal.
function(hccl_diag_embed target)
  set(root "${CMAKE_CURRENT_BINARY_DIR}/generated")
  foreach(file IN LISTS ARGN)
    file(READ "${CMAKE_CURRENT_SOURCE_DIR}/${file}" content)
    cmake_path(GET file FILENAME name)
    file(CONFIGURE OUTPUT "${root}/embedded/${name}.inc" CONTENT "R\"embedded(@content@)embedded\"" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  target_include_directories(${target} PRIVATE "${root}")
endfunction()
