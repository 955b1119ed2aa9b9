add_subdirectory(source)
add_subdirectory(archive)
add_subdirectory(ascend)
add_subdirectory(capture)
add_subdirectory(flight_recorder)

hccl_diag_library(job_readers PUBLIC job_source PRIVATE
  ascend_source
  flight_recorder_reader
  job_archive
  job_capture_reader
  tools_output
)
