hccl_diag_library(tools_output PUBLIC tools_common)
hccl_diag_embed(tools_output page.css page.js)

add_subdirectory(charts)
