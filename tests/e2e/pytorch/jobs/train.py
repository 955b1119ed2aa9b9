"""A small training job with a choice of faults. It knows nothing of hccl-diag.

    torchrun --nproc-per-node 4 train.py --model ddp --steps 30 --fault loader --rank 2 --ms 50

Rank 0 prints the time of its loop as "elapsed_ms 1234.5". A rank that is about to hang prints "stuck".
"""

import argparse
import ctypes
import datetime
import gc
import os
import tempfile
import time

import torch
import torch.distributed as dist
from torch import nn

FAULTS = ["none", "loader", "gc", "checkpoint", "stuck", "stuck-gil", "raise", "extra-collective"]
BATCH = 8


def parse_options(words=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", choices=["ddp", "fsdp", "1f1b"], default="ddp")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--step-ms", type=float, default=40, help="each rank's work in a step, which is a sleep")
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--fault", choices=FAULTS, default="none")
    parser.add_argument("--rank", type=int, default=2, help="the rank that has the fault")
    parser.add_argument("--at", type=int, default=10, help="the step in which the fault begins")
    parser.add_argument("--ms", type=float, default=50, help="how long the loader or the checkpoint takes")
    parser.add_argument("--objects", type=int, default=300_000, help="what the collector has to visit")
    parser.add_argument("--timeout", type=float, default=600, help="of each op, in seconds")
    return parser.parse_args(words)


class Block(nn.Module):
    """A sleep stands for the card's work, so that four ranks can share two cores and still keep time."""

    def __init__(self, width, seconds):
        super().__init__()
        self.linear = nn.Linear(width, width)
        self.seconds = seconds

    def forward(self, x):
        time.sleep(self.seconds)
        return torch.tanh(self.linear(x))


def data_parallel(options):
    model = nn.Sequential(*(Block(options.width, options.step_ms / 2000) for _ in range(2)))
    if options.model == "ddp":
        model = nn.parallel.DistributedDataParallel(model)
    else:
        from torch.distributed.device_mesh import init_device_mesh
        from torch.distributed.fsdp import fully_shard

        mesh = init_device_mesh("cpu", (dist.get_world_size(),))
        for module in (*model, model):
            fully_shard(module, mesh=mesh)
    return model, lambda batch: model(batch).square().mean().backward()


def pipeline(options):
    from torch.distributed.pipelining import PipelineStage, Schedule1F1B

    rank, stages = dist.get_rank(), dist.get_world_size()
    model = Block(options.width, options.step_ms / 1000 / stages)
    stage = PipelineStage(model, rank, stages, torch.device("cpu"))
    schedule = Schedule1F1B(stage, n_microbatches=stages, loss_fn=nn.functional.mse_loss)
    return model, lambda batch: schedule.step(*[batch][:rank == 0], target=batch if rank == stages - 1 else None)


def load_batch(options, is_slow):
    if is_slow:
        time.sleep(options.ms / 1000)
    return torch.randn(BATCH, options.width)


def free_memory():
    gc.collect()


def save_checkpoint(options):
    with tempfile.TemporaryFile() as file:
        torch.save(torch.zeros(options.width), file)
        time.sleep(options.ms / 1000)


def wait_for_data():
    print("stuck", flush=True)
    while True:
        time.sleep(0.05)


def decode_image():
    print("stuck", flush=True)
    ctypes.PyDLL(None).sleep(3600)  # A call through PyDLL keeps the GIL.


def check_batch():
    raise ValueError("bad batch")


def log_metrics():
    print("stuck", flush=True)
    dist.barrier()


def train(options):
    torch.manual_seed(0)
    model, forward_and_backward = pipeline(options) if options.model == "1f1b" else data_parallel(options)
    fault = options.fault if dist.get_rank() == options.rank else "none"
    objects = [[] for _ in range(options.objects if fault == "gc" else 0)]
    once = {"checkpoint": lambda: save_checkpoint(options), "stuck": wait_for_data, "stuck-gil": decode_image,
            "raise": check_batch, "extra-collective": log_metrics}
    # The first optimiser of a process takes seconds to import what it needs, which is no part of the loop.
    import torch._dynamo as _  # noqa: F401
    dist.barrier()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    lost = 0.0
    began = time.perf_counter()
    for step in range(options.steps):
        before = time.perf_counter()
        batch = load_batch(options, fault == "loader" and step >= options.at)
        if fault == "gc" and step >= options.at:
            free_memory()
        if fault in once and step == options.at:
            once[fault]()
        lost += time.perf_counter() - before
        forward_and_backward(batch)
        optimizer.step()
        optimizer.zero_grad()
    if dist.get_rank() == 0:
        os.write(1, f"elapsed_ms {(time.perf_counter() - began) * 1000:.1f}\n".encode())
    if fault != "none":
        os.write(1, f"fault_ms {lost * 1000:.1f}\n".encode())
    del objects


def main():
    options = parse_options()
    dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=options.timeout))
    train(options)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
