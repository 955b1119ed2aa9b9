hccl_diag_library(tools_job PUBLIC backends tools_io)
