"""`hccl-diag pipeline` on long programs: the whole command, with Python and every output file."""

import json
from collections.abc import Iterator
from pathlib import Path

from measure import TOOL, Figure, Usage, best_of

# Rounds of two loads, set, wait, vadd, set, wait and store. An event id serves once, so a long program needs cores.
PROGRAM = """
import sys
from contextlib import nullcontext
from mskpp import Chip, Core, Tensor, set_flag, vadd, wait_flag

ROUNDS, TILE = 12_500, 4096
cores, reuse_buffers = int(sys.argv[1]), sys.argv[2] == "reuse"
with Chip("Ascend910B1") as chip:
    chip.enable_trace()
    chip.enable_metrics()
    x, y, z = (Tensor("GM", "FP16", [cores * ROUNDS * TILE], format="ND") for _ in range(3))
    for core in range(cores):
        with Core(f"aiv{core}") if cores > 1 else nullcontext():
            for i in range(ROUNDS):
                if i == 0 or not reuse_buffers:
                    ux, uy, uz = Tensor("UB"), Tensor("UB"), Tensor("UB")
                low = (core * ROUNDS + i) * TILE
                ux.load(x[low:low + TILE])
                uy.load(y[low:low + TILE])
                set_flag("PIPE-MTE2", "PIPE-V", i)
                wait_flag("PIPE-MTE2", "PIPE-V", i)
                vadd(ux, uy, uz)()
                set_flag("PIPE-V", "PIPE-MTE3", i)
                wait_flag("PIPE-V", "PIPE-MTE3", i)
                z[low:low + TILE].load(uz)
"""


def model(runs: int, scratch: Path, cores: int, buffers: str) -> Usage:
    command: list[str | Path | int] = [TOOL, "pipeline", scratch / "program.py", "-o", scratch / "out", "--json"]
    best = best_of(runs, [*command, cores, buffers])
    modelled = json.loads(best.stdout)["chips"][0]["instructions"]
    if modelled != cores * 100_000:
        raise RuntimeError(f"{modelled} instructions were modelled")
    return best


def figures(scratch: Path) -> Iterator[Figure]:
    (scratch / "program.py").write_text(PROGRAM)
    small = model(3, scratch, 1, "fresh")
    yield Figure("100,000 instructions (msKPP: 9.6)", small.cpu_seconds, "CPU s", at_most=0.5)
    yield Figure("100,000 instructions, peak memory (msKPP: 166)", small.peak_mib, "MiB")
    racy = model(1, scratch, 1, "reuse")
    yield Figure("100,000 instructions that race on three buffers", racy.cpu_seconds, "CPU s", at_most=0.5)
    large = model(1, scratch, 10, "fresh")
    yield Figure("1,000,000 instructions on ten cores", large.cpu_seconds, "CPU s", at_most=5)
    yield Figure("1,000,000 instructions, peak memory", large.peak_mib, "MiB")
    yield Figure("time for ten times the instructions", large.cpu_seconds / small.cpu_seconds, "times", at_most=13)
