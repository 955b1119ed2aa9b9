hccl_diag_job_library(hccl_diag PUBLIC hccl_diag_headers PRIVATE host)
# Lazy binding would send a call into the loader whenever it first takes some branch.
target_link_options(hccl_diag PRIVATE "LINKER:-z,now")
