"""Real jobs of four ranks, each run with and without a fault: the gain that `slow` states, over the time really won.

Their work is sleep, so that four ranks on two cores do not take time from each other.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import BUILD_DIR, SOURCE_DIR, TOOL, Figure, run

ON_LOOPBACK = SOURCE_DIR / "scripts" / "on-loopback"
MPI_JOB: Sequence[str | Path] = ("mpirun", "-np", "4", BUILD_DIR / "bin" / "hccl-diag-bench-truth")
TORCH_SCRIPT = SOURCE_DIR / "tests" / "e2e" / "pytorch" / "jobs" / "train.py"


@dataclass(frozen=True)
class Case:
    name: str
    job: str
    fault: str
    kind: str
    tolerance: float


MPI_CASES = [
    Case("data parallel, one slow rank", "data", "fixed", "rank", 0.15),
    Case("data parallel, one rank that pauses now and then", "data", "pauses", "rank", 0.15),
    Case("data parallel, a straggler that moves", "data", "moving", "uneven_work", 0.25),
    Case("pipeline, one slow rank", "pipeline", "fixed", "rank", 0.25),
    Case("pipeline, one rank that pauses now and then", "pipeline", "pauses", "rank", 0.25),
    Case("pipeline, a straggler behind a heavier stage", "heavy-pipeline", "fixed", "rank", 0.25),
]
TORCH_CASES = [
    Case("DDP, a slow data loader", "ddp", "loader", "rank", 0.15),
    Case("FSDP, a slow data loader", "fsdp", "loader", "rank", 0.15),
    Case("1F1B, a slow data loader", "1f1b", "loader", "rank", 0.25),
]


def record(directory: Path, command: Sequence[str | Path]) -> tuple[float, dict[str, Any]]:
    """The job's own measure of its milliseconds, and the result of `slow`."""
    shutil.rmtree(directory, ignore_errors=True)
    output = run([ON_LOOPBACK, TOOL, "record", "-o", directory, "--", *command],
                 {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}).stdout
    return float(re.findall(r"elapsed_ms ([\d.]+)", output)[0]), json.loads(run([TOOL, "slow", directory, "--json"]).stdout)


def stated_gain(result: dict[str, Any], kind: str) -> float:
    gains = [finding["gain_ms"] for finding in result["findings"] if finding["kind"] == kind]
    return float(max(gains + [rank["cost_ms"] for rank in result["masked"]], default=0))


def compare(family: str, cases: list[Case], command: Sequence[str | Path], scratch: Path) -> Iterator[Figure]:
    healthy = {job: record(scratch / "job", [*command, "--model", job, "--fault", "none"])
               for job in dict.fromkeys(case.job for case in cases)}
    for case in cases:
        elapsed, result = record(scratch / "job", [*command, "--model", case.job, "--fault", case.fault])
        yield Figure(f"{family}, {case.name}", stated_gain(result, case.kind) / (elapsed - healthy[case.job][0]), "times",
                     at_least=1 - case.tolerance, at_most=1 + case.tolerance)
    accused = sum(bool(result["culprits"] or result["slow_links"]) for _, result in healthy.values())
    yield Figure(f"{family}, healthy runs that are accused", accused, f"of {len(healthy)}", at_most=0)


def figures(scratch: Path) -> Iterator[Figure]:
    yield from compare("MPI", MPI_CASES, MPI_JOB, scratch)
    torchrun = shutil.which("torchrun", path=os.path.join(os.environ.get("HCCL_DIAG_TORCH_ENV", ""), "bin")) or shutil.which("torchrun")
    if torchrun is None:
        print("  PyTorch is left out: put torchrun on PATH, or set HCCL_DIAG_TORCH_ENV to its environment.")
        return
    yield from compare("PyTorch", TORCH_CASES, [torchrun, "--master-addr", "127.0.0.1", "--nproc-per-node", "4", TORCH_SCRIPT,
                                                "--steps", "40", "--step-ms", "60", "--ms", "80"], scratch)
