hccl_diag_library(cli_manual PRIVATE fmt::fmt)
