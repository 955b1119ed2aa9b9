"""Rank 0 comes to its end a second before its last op can."""

import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
dist.barrier()
if dist.get_rank() == 0:
    dist.all_reduce(torch.ones(1), async_op=True)
else:
    time.sleep(1)
    dist.all_reduce(torch.ones(1))
