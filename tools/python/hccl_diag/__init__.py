"""Python interfaces of hccl-diag."""
