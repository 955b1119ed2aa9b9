# A folder is a target: these functions build every .cpp and .c file in and below a folder, which is the calling one
# unless FOLDER names another. They leave out the subfolders that have a CMakeLists.txt or an earlier target of their own.

function(_hccl_diag_absolute_folder result)
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}/${ARGN}" ABSOLUTE)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(_hccl_diag_folder_sources result)
  _hccl_diag_absolute_folder(folder ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.c")
  file(GLOB_RECURSE others "${folder}/CMakeLists.txt")
  list(TRANSFORM others REPLACE "/CMakeLists.txt$" "")
  get_property(earlier GLOBAL PROPERTY HCCL_DIAG_TARGET_FOLDERS)
  set_property(GLOBAL APPEND PROPERTY HCCL_DIAG_TARGET_FOLDERS "${folder}")
  foreach(other IN LISTS others earlier)
    cmake_path(IS_PREFIX other "${folder}" NORMALIZE encloses_folder)
    if(NOT encloses_folder)
      file(GLOB_RECURSE foreign "${other}/*.cpp" "${other}/*.c")
      list(REMOVE_ITEM sources ${foreign})
    endif()
  endforeach()
  foreach(source IN LISTS sources)
    # A unity build joins the files of one subfolder, so private names need to be unique only within it.
    cmake_path(GET source PARENT_PATH parent)
    file(RELATIVE_PATH group "${PROJECT_SOURCE_DIR}" "${parent}")
    string(MAKE_C_IDENTIFIER "${group}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()

# Lets `target` include the folder by its path below src/ or tools/ ("actors/runtime/lane.hpp"; for tests/ and bench/,
# by its whole path). The include root holds a link to that folder alone, so including a folder that the target does
# not depend on fails to build.
function(_hccl_diag_expose_folder target scope)
  _hccl_diag_absolute_folder(folder ${ARGN})
  file(RELATIVE_PATH prefix "${PROJECT_SOURCE_DIR}" "${folder}")
  string(REGEX REPLACE "^(src|tools)/" "" prefix "${prefix}")
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET prefix PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${folder}" "${root}/${prefix}" SYMBOLIC)
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${root}>")
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Sets arg_FOLDER, arg_PUBLIC, arg_PRIVATE and `sources` in the calling function.
macro(_hccl_diag_read_arguments)
  cmake_parse_arguments(arg "" FOLDER "PUBLIC;PRIVATE" ${ARGN})
  _hccl_diag_folder_sources(sources "${arg_FOLDER}")
endmacro()

# hccl_diag_library(NAME [FOLDER folder] [PUBLIC deps...] [PRIVATE deps...]): a static library, or headers only if it has
# no source.
function(hccl_diag_library name)
  _hccl_diag_read_arguments(${ARGN})
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    _hccl_diag_expose_folder(${name} PUBLIC "${arg_FOLDER}")
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_PUBLIC})
    _hccl_diag_expose_folder(${name} INTERFACE "${arg_FOLDER}")
  endif()
endfunction()

# hccl_diag_program(NAME [FOLDER folder] deps...): an executable in bin/.
function(hccl_diag_program name)
  _hccl_diag_read_arguments(${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  _hccl_diag_expose_folder(${name} PRIVATE "${arg_FOLDER}")
endfunction()

# hccl_diag_job_library(NAME [PUBLIC deps...] [PRIVATE deps...]): a shared library that is loaded into other
# people's processes. It needs only glibc, exports what the folder's exports.map lists, and stays mapped after dlclose
# because its threads may still run.
function(hccl_diag_job_library name)
  _hccl_diag_read_arguments(${ARGN})
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${arg_FOLDER}/exports.map")
  add_library(${name} SHARED ${sources})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}" "LINKER:-z,nodelete" "LINKER:--as-needed")
  # A shared libstdc++ or libgcc_s would take the place of the job's own, which in a conda environment is often newer.
  if(NOT HCCL_DIAG_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
      "LINKER:--undefined=hccl_diag_prepare_unwinder" "LINKER:--gc-sections")
    # src/support/unwinder explains these.
    foreach(call GetLanguageSpecificData GetRegionStart GetTextRelBase GetDataRelBase GetIPInfo SetGR SetIP Resume)
      target_link_options(${name} PRIVATE "LINKER:--wrap=_Unwind_${call}")
    endforeach()
    target_link_options(${name} PRIVATE "LINKER:--wrap=__gxx_personality_v0")
  endif()
  # To leave room for another path at installation, CMake pads a RUNPATH with empty entries. The loader takes those for
  # the working directory, so the build tree gets the installed path.
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON
    LINK_DEPENDS "${exports}" SOVERSION ${PROJECT_VERSION_MAJOR})
  # A wheel has no symbolic links, so each name of a library costs a copy.
  if(NOT SKBUILD)
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION})
  endif()
  _hccl_diag_expose_folder(${name} PRIVATE "${arg_FOLDER}")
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
