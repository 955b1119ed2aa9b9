find_package(CLI11 REQUIRED)

hccl_diag_program(hccl-diag
  CLI11::CLI11
  tools_common
)
target_compile_definitions(hccl-diag PRIVATE HCCL_DIAG_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and optimising CLI11 is slow.
target_compile_options(hccl-diag PRIVATE -O0)
