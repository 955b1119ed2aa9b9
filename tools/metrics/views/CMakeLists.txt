hccl_diag_library(metrics_views PUBLIC metrics_tree)
hccl_diag_embed(metrics_views tree_page.css tree_page.js)
