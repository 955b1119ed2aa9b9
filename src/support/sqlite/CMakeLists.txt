find_package(SQLite3 REQUIRED)

hccl_diag_library(sqlite_wrapper PRIVATE SQLite::SQLite3 support)
