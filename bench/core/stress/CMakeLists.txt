find_package(Threads REQUIRED)

hccl_diag_library(stress PRIVATE workload stand_in_profapi backends support Threads::Threads)
