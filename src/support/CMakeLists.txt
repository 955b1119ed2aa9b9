# fmt is compiled into text.cpp, so that a job needs no libfmt. Other files see only its declarations.
hccl_diag_library(support PUBLIC events ${CMAKE_DL_LIBS} PRIVATE fmt::fmt-header-only xxHash::Inline)
get_target_property(fmt_include_directories fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(support SYSTEM INTERFACE "$<BUILD_INTERFACE:${fmt_include_directories}>")

if(HCCL_DIAG_BUILD_TOOLS)
  add_subdirectory(sqlite)
  find_package(TextLibraries REQUIRED)
  target_link_libraries(support PRIVATE RapidJSON::Headers utf8cpp::Headers uchardet::Static)
else()
  # Only the tools and the serving recorder read text files, so the core builds without these libraries.
  set_source_files_properties(saved_text/repair.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
