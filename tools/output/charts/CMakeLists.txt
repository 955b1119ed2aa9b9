pkg_check_modules(Cairo REQUIRED IMPORTED_TARGET cairo)

hccl_diag_library(tools_charts PUBLIC tools_output PRIVATE PkgConfig::Cairo)
