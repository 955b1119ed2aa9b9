"""One rank that does what a recorder could disturb, or be misled by."""

import os
import random
import sys
import threading

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional

assert sys.modules["sitecustomize"].OWNER == "the job"
random.seed(1)
expected = random.Random(1).random()
dist.init_process_group("gloo")

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
optimizers = [torch.optim.SGD([parameter], lr=0.1) for parameter in model.parameters()]
for batch in torch.utils.data.DataLoader(torch.ones(6, 4), num_workers=2, multiprocessing_context="fork"):
    model(batch).sum().backward()
    for optimizer in optimizers:
        optimizer.step()

child = os.fork()
if child == 0:
    sys.exit(7)
assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7

graphs = []


def count_graphs(graph, _):
    graphs.append(graph)
    return graph.forward


@torch.compile(backend=count_graphs)
def compiled(x):
    x = functional.all_reduce(x + 1, "sum", dist.group.WORLD)
    dist.barrier()
    return x * 2


assert compiled(torch.ones(17)).sum().item() == 68
assert not any("hccl_diag" in (node.stack_trace or "") for graph in graphs for node in graph.graph.nodes)

try:
    dist.broadcast(torch.ones(1), group_src=5)
except (RuntimeError, ValueError) as error:
    assert "root" in str(error)
else:
    raise AssertionError("the error was lost")

assert random.random() == expected
assert [thread.name for thread in threading.enumerate() if not thread.daemon] == ["MainThread"]
sys.exit(3)
