hccl_diag_library(fuzz_targets PUBLIC test_support tools_io PRIVATE
  counters tools_analysis tools_export
  tools_metrics tools_pipeline tools_serving serving_recorder)
target_compile_options(fuzz_targets PRIVATE -O0)

foreach(input IN ITEMS costs dump job logs metrics profile serving settings trace)
  hccl_diag_fuzzer(${input}_fuzzer fuzz_targets fuzz_${input})
endforeach()
