"""Five iterations of one op, which call `hccl_diag.step()`. The argument says what an optimiser does meanwhile."""

import sys

import hccl_diag
import torch
import torch.distributed as dist


def iteration(optimizer_steps):
    dist.all_reduce(torch.ones(1))
    for _ in range(optimizer_steps):
        optimizer.step()


dist.init_process_group("gloo")
if sys.argv[1] == "no-optimizer":
    for _ in range(5):
        hccl_diag.step()
        iteration(0)
else:
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.ones(1))], lr=0.1)
    for number in range(5):
        is_marked = sys.argv[1] == "optimizer" or number >= 2
        if is_marked:
            hccl_diag.step()
        iteration(2 if is_marked else 1)
dist.destroy_process_group()
