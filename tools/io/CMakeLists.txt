find_package(Asio REQUIRED)
find_package(simdjson REQUIRED)
find_package(TextLibraries REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(Agg REQUIRED IMPORTED_TARGET libagg)
find_path(Stb_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
set(font_folders /usr/share/fonts/truetype/dejavu /usr/share/fonts/dejavu /usr/share/fonts/dejavu-sans-fonts)
find_file(HCCL_DIAG_REGULAR_FONT DejaVuSans.ttf PATHS ${font_folders} REQUIRED)
find_file(HCCL_DIAG_BOLD_FONT DejaVuSans-Bold.ttf PATHS ${font_folders} REQUIRED)

hccl_diag_library(tools_io PUBLIC fmt::fmt simdjson::simdjson support Threads::Threads
  PRIVATE Asio::Asio PkgConfig::Agg utf8cpp::Headers ZLIB::ZLIB)
target_include_directories(tools_io SYSTEM PRIVATE "${Stb_INCLUDE_DIR}")
set_source_files_properties(charts/font/font.cpp PROPERTIES COMPILE_DEFINITIONS
  "HCCL_DIAG_REGULAR_FONT=\"${HCCL_DIAG_REGULAR_FONT}\";HCCL_DIAG_BOLD_FONT=\"${HCCL_DIAG_BOLD_FONT}\"")
hccl_diag_embed(tools_io output/page.css output/page.js)
