"""A job that takes one step for each line on its input, and answers with the step's wall and CPU seconds.

Usage: paced_job.py transformer|ops
"""

import importlib
import sys
import time
from typing import Any, Callable

OPS_PER_STEP = 1000

torch: Any = importlib.import_module("torch")


def transformer() -> Callable[[], None]:
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.TransformerEncoder(layer, 4))
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(4, 64, 256)

    def step() -> None:
        model(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def ops() -> Callable[[], None]:
    tensor = torch.zeros(4)

    def step() -> None:
        for _ in range(OPS_PER_STEP):
            torch.distributed.all_reduce(tensor)

    return step


def main() -> None:
    torch.distributed.init_process_group("gloo")
    step = {"transformer": transformer, "ops": ops}[sys.argv[1]]()
    leads = torch.distributed.get_rank() == 0
    goes_on = torch.ones(1)
    while True:
        if leads:
            goes_on.fill_(bool(sys.stdin.readline()))
        torch.distributed.broadcast(goes_on, 0)
        if not goes_on.item():
            break
        wall, cpu = time.perf_counter(), time.process_time()
        step()
        if leads:
            print(time.perf_counter() - wall, time.process_time() - cpu, flush=True)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
