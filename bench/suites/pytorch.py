"""Real PyTorch under torchrun: what recording costs, and whether healthy jobs are healthy in each of ten runs."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from launchers import torch_jobs, torchrun
from measure import SOURCE_DIR, TOOL, Figure, run

PACED_JOB = SOURCE_DIR / "bench" / "pytorch" / "paced_job.py"
OPS_PER_STEP = 1000
JOB_PAIRS = 4
WARM_UP_STEPS = 5
HEALTHY_RUNS = 10
HEALTHY_STEPS = 24

Times = tuple[float, float]  # A step's wall and CPU seconds.


def take_step(job: "subprocess.Popen[str]") -> Times:
    assert job.stdin and job.stdout
    print(file=job.stdin, flush=True)
    wall, cpu = map(float, job.stdout.readline().split())
    return wall, cpu


def paired_steps(capture: Path, ranks: int, work: str, steps: int) -> list[tuple[Times, Times]]:
    """A recorded and a plain job take turns step by step, so that both meet the machine at the same speed."""

    def start(where: Path | None) -> "subprocess.Popen[str]":
        return subprocess.Popen(torchrun(where, ranks, PACED_JOB, work), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                text=True, env={**os.environ, **torch_jobs.SETTINGS})

    pairs = []
    with start(capture) as recorded, start(None) as plain:
        for step in range(WARM_UP_STEPS + steps):
            times = {job: take_step(job) for job in ((recorded, plain) if step % 2 else (plain, recorded))}
            pairs.append((times[recorded], times[plain]))
        for job in recorded, plain:
            job.communicate()
    summary = json.loads(run([TOOL, "summary", capture, "--json"]).stdout)
    if [(rank["dropped"], rank["ops"]["AllReduce"] >= steps) for rank in summary["ranks"]] != [(0, True)] * ranks:
        raise RuntimeError("the recording is incomplete")
    return pairs[WARM_UP_STEPS:]


def cost_figures(scratch: Path) -> Iterator[Figure]:
    runs = [paired_steps(scratch / f"transformer{job}", 2, "transformer", 60) for job in range(JOB_PAIRS)]
    pairs = [pair for of_job in runs for pair in of_job]
    yield Figure("step of a DDP transformer on 2 ranks", 1000 * statistics.median(b[0] for _, b in pairs), "ms")
    yield Figure(f"  step time added, median of {len(pairs)} pairs of steps",
                 statistics.median(100 * (a[0] / b[0] - 1) for a, b in pairs), "%", at_most=1)
    yield Figure("  CPU time added", statistics.median(100 * (a[1] / b[1] - 1) for a, b in pairs), "%")
    by_job = [statistics.median(100 * (a[1] / b[1] - 1) for a, b in of_job) for of_job in runs]
    yield Figure(f"  its range over {JOB_PAIRS} pairs of jobs", max(by_job) - min(by_job), "%")

    pairs = paired_steps(scratch / "ops", 1, "ops", 40)
    yield Figure("CPU time of an all-reduce on one rank of gloo",
                 statistics.median(b[1] for _, b in pairs) * 1e6 / OPS_PER_STEP, "us")
    yield Figure("  added by recording", statistics.median(a[1] - b[1] for a, b in pairs) * 1e6 / OPS_PER_STEP, "us")


def is_healthy(capture: Path, model: str) -> bool:
    run(torchrun(capture, 4, torch_jobs.JOBS / "train.py", f"--model={model}", "--steps", HEALTHY_STEPS,
                 "--step-ms=100"), env=torch_jobs.SETTINGS)
    slow, hang = (json.loads(run([TOOL, name, capture, "--json"], status=None).stdout) for name in ("slow", "hang"))
    return (slow["verdict"], hang["verdict"], len(slow["steps"])) == ("healthy", "healthy", HEALTHY_STEPS)


def figures(scratch: Path) -> Iterator[Figure]:
    yield from cost_figures(scratch)
    for model in "ddp", "fsdp", "1f1b":
        right = sum(is_healthy(scratch / f"{model}{attempt}", model) for attempt in range(HEALTHY_RUNS))
        yield Figure(f"healthy {model} jobs that are healthy, with all their steps", right, f"of {HEALTHY_RUNS}",
                     at_least=HEALTHY_RUNS)
