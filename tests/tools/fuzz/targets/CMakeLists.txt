hccl_diag_library(fuzz_targets PUBLIC test_support tools_common PRIVATE
  counters flight_recorder_reader job_capture_reader job_hang job_readers job_report job_slow job_summary job_trace
  metrics_views pipeline_results serving_analysis serving_config serving_read tools_serving)
target_compile_options(fuzz_targets PRIVATE -O0)

foreach(input IN ITEMS costs dump job metrics profile serving settings)
  hccl_diag_fuzzer(${input}_fuzzer fuzz_targets fuzz_${input})
endforeach()
