find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(Cairo REQUIRED IMPORTED_TARGET cairo)

hccl_diag_library(tools_io PUBLIC fmt::fmt simdjson::simdjson support Threads::Threads
  PRIVATE PkgConfig::Cairo ZLIB::ZLIB)
hccl_diag_embed(tools_io output/page.css output/page.js)
