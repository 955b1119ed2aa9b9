# A shared SQLite would take the place of the one that the job's Python brings. The archive comes before it on the link
# line, which leaves the shared one unneeded.
find_library(HCCL_DIAG_SQLITE_ARCHIVE libsqlite3.a REQUIRED)
hccl_diag_job_library(ms_service_profiler PRIVATE serving_recorder sqlite_wrapper "${HCCL_DIAG_SQLITE_ARCHIVE}")
