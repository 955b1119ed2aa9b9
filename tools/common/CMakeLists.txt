hccl_diag_library(tools_common PUBLIC fmt::fmt Threads::Threads)
