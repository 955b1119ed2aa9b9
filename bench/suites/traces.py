"""Reading PyTorch's profiler traces: generated ones of 300 MB, plain and gzipped, and one of 4 GB."""

import json
from collections.abc import Iterator
from pathlib import Path

from make_profiler_trace import KERNEL_US, KERNELS_PER_CALL, write_trace
from measure import TOOL, Figure, best_of, run


def measure(name: str, path: Path, size: int, kernels: int, runs: int) -> Iterator[Figure]:
    usage = best_of(runs, [TOOL, "summary", path, "--json"])
    (rank,) = json.loads(usage.stdout)["ranks"]
    compute_ms, overlap_ms = kernels * KERNEL_US / 1000, kernels // KERNELS_PER_CALL * 20 * KERNEL_US / 1000
    error = max(abs(rank["compute_ms"] / compute_ms - 1), abs(rank["overlap_ms"] / overlap_ms - 1))
    yield Figure(f"summary, {name}", size / 1e6 / usage.cpu_seconds, "MB per CPU s", at_least=200)
    yield Figure(f"summary, {name}: peak memory", usage.peak_mib, "MiB", at_most=300)
    yield Figure(f"summary, {name}: error of compute and overlap", 100 * error, "%", at_most=1)


def figures(scratch: Path) -> Iterator[Figure]:
    path = scratch / "rank0.pt.trace.json"
    kernels = write_trace(path, 300)
    size = path.stat().st_size
    yield from measure("300 MB", path, size, kernels, runs=3)
    run(["gzip", path])
    yield from measure("the same gzipped", path.with_suffix(".json.gz"), size, kernels, runs=3)
    kernels = write_trace(path, 4000)
    yield from measure("4 GB", path, path.stat().st_size, kernels, runs=1)
