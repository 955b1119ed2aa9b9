hccl_diag_library(tools_analysis PUBLIC tools_formats PRIVATE counters)
hccl_diag_embed(tools_analysis report/report_page.css report/report_elements.js report/report_tooltips.js
  report/report_explorer.js)
