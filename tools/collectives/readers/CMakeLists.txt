add_subdirectory(source)
add_subdirectory(ascend)
add_subdirectory(capture)

hccl_diag_library(job_readers PUBLIC job_source PRIVATE
  ascend_source
  job_capture_reader
  tools_output
)
