"""Four ranks take ten steps on the stand-in for torch_npu, and count the Python calls that their ops make."""

import sys
import time

import torch
import torch.distributed as dist
import torch_npu


def load_batch():
    time.sleep(0.2 if dist.get_rank() == 1 else 0.01)


dist.init_process_group("hccl")
pair = [dist.new_group(ranks, group_desc="tensor") for ranks in ([0, 2], [1, 3])][dist.get_rank() % 2]
optimizer = torch.optim.SGD([torch.nn.Parameter(torch.ones(1))], lr=0.1)
files = set()
for step in range(10):
    load_batch()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename if frame.f_code.co_name != "_on_collection"
                                               else ""))
    dist.all_reduce(torch.ones(1024))
    dist.all_reduce(torch.ones(8), group=pair)
    sys.setprofile(None)
    torch_npu.synchronize()
    optimizer.step()
assert not [file for file in files if "hccl_diag_pytorch" in file], files
dist.barrier()
