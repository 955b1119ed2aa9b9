pkg_check_modules(Libdw REQUIRED IMPORTED_TARGET libdw)

hccl_diag_library(metrics_symbols PUBLIC tools_common PRIVATE PkgConfig::Libdw)
