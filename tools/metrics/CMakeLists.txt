find_package(pugixml REQUIRED)
pkg_check_modules(Libdw REQUIRED IMPORTED_TARGET libdw)

hccl_diag_library(tools_metrics PUBLIC pugixml::pugixml tools_io PRIVATE PkgConfig::Libdw)
hccl_diag_embed(tools_metrics views/tree_page.css views/tree_page.js)
