"""Real jobs of four ranks, each run with and without a fault: the gain that `slow` states, over the time really won.

Their work is sleep, so that four ranks on two cores do not take time from each other.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launchers import ON_LOOPBACK, torch_jobs, torchrun
from measure import BUILD_DIR, TOOL, Figure, run

# Gives the command that records a job into a directory, up to the job's --model and --fault.
Launcher = Callable[[Path], Sequence[str | Path]]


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


def mpirun(capture: Path) -> list[str | Path]:
    program = BUILD_DIR / "bin" / "hccl-diag-bench-truth"
    return [ON_LOOPBACK, TOOL, "record", "-o", capture, "--", "mpirun", "-np", "4", program]


def record(launcher: Launcher, capture: Path, job: str, fault: str) -> tuple[float, dict[str, Any]]:
    """The job's own measure of its milliseconds, and the result of `slow`."""
    shutil.rmtree(capture, ignore_errors=True)
    output = run([*launcher(capture), "--model", job, "--fault", fault], torch_jobs.SETTINGS).stdout
    result = json.loads(run([TOOL, "slow", capture, "--json"]).stdout)
    return float(re.findall(r"elapsed_ms ([\d.]+)", output)[0]), result


def stated_gain(result: dict[str, Any], kind: str) -> float:
    gains = [finding["gain_ms"] for finding in result["findings"] if finding["kind"] == kind]
    return float(max(gains + [rank["cost_ms"] for rank in result["masked"]], default=0))


def compare(family: str, cases: list[Case], launcher: Launcher, scratch: Path) -> Iterator[Figure]:
    healthy = {job: record(launcher, scratch / "job", job, "none") for job in dict.fromkeys(case.job for case in cases)}
    for case in cases:
        elapsed, result = record(launcher, scratch / "job", case.job, case.fault)
        ratio = stated_gain(result, case.kind) / (elapsed - healthy[case.job][0])
        yield Figure(f"{family}, {case.name}", ratio, "times", at_least=1 - case.tolerance, at_most=1 + case.tolerance)
    accused = sum(bool(result["culprits"] or result["slow_links"]) for _, result in healthy.values())
    yield Figure(f"{family}, healthy runs that are accused", accused, f"of {len(healthy)}", at_most=0)


def figures(scratch: Path) -> Iterator[Figure]:
    yield from compare("MPI", MPI_CASES, mpirun, scratch)
    script: list[str | Path | int] = [torch_jobs.JOBS / "train.py", "--steps", 40, "--step-ms", 60, "--ms", 80]
    yield from compare("PyTorch", TORCH_CASES, lambda capture: torchrun(capture, 4, *script), scratch)
