hccl_diag_library(tools_pipeline PUBLIC tools_io)
hccl_diag_embed(tools_pipeline costs/fitted_rates.txt results/chart_page.css results/chart_page.js)
# Cycle counts must not depend on whether the processor fuses a multiplication with an addition.
target_compile_options(tools_pipeline PRIVATE -ffp-contract=off)
