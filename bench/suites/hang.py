"""`hccl-diag hang` on generated jobs of 1,024 ranks: its speed, and how often it names the right rank."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD_DIR, TOOL, Figure, Usage, run

GENERATOR = BUILD_DIR / "bin" / "generate-job"
SHAPE = ["--tensor", "8", "--data", "16", "--pipeline", "8", "--clock-offset", "12", "--clock-drift", "100"]
FAULTS = ["killed", "frozen", "stalled", "skipped", "other-count"]
JOBS = 100
STEPS_OF_10_000_CALLS = 310


def diagnose_generated(directory: Path, *options: str | int) -> tuple[Usage, bool, float]:
    """What `hang` cost, whether it named exactly the faulty ranks, and the calls of a rank."""
    truth = json.loads(run([GENERATOR, "-o", directory, *SHAPE, *options]).stdout)
    usage = run([TOOL, "hang", directory, "--json"], status=None)
    shutil.rmtree(directory)
    result = json.loads(usage.stdout)
    named = [culprit["rank"] for culprit in result["culprits"]]
    # Launch times cannot show that a living rank waits for nobody, so it is then rightly a suspect.
    if not named and "--launch-only" in options:
        named = result["suspects"]
    is_right = named == [fault["rank"] for fault in truth["faults"]]
    return usage, is_right and (truth["hung"] or result["verdict"] == "healthy"), truth["calls"] / truth["ranks"]


def speed(scratch: Path) -> Iterator[Figure]:
    seconds = []
    for steps in (STEPS_OF_10_000_CALLS // 10, STEPS_OF_10_000_CALLS):
        fault = f"--fault=killed,step={steps - 1}"
        usage, is_right, calls = diagnose_generated(scratch / "job", "--steps", steps, fault)
        if not is_right:
            raise RuntimeError(f"the wrong rank was named: {usage.stdout}")
        seconds.append(usage.cpu_seconds)
        yield Figure(f"1,024 ranks x {calls:,.0f} calls", usage.cpu_seconds, "CPU s", at_most=2)
        yield Figure(f"1,024 ranks x {calls:,.0f} calls, peak memory", usage.peak_mib, "MiB")
    yield Figure("time for ten times the calls", seconds[1] / seconds[0], "times", at_most=12)


def is_seed_right(scratch: Path, seed: int, faulty: bool) -> bool:
    options = ["--steps=8", "--hang-seconds=10", f"--seed={seed}"]
    options += ["--rings"] * (seed % 2 == 0) + ["--launch-only"] * (seed % 4 >= 2)
    options += [f"--fault={FAULTS[seed % len(FAULTS)]}"] * faulty
    return diagnose_generated(scratch / "job", *options)[1]


def figures(scratch: Path) -> Iterator[Figure]:
    yield from speed(scratch)
    for faulty, name in ((True, "seeded faults blamed on their rank alone"), (False, "healthy jobs found healthy")):
        right = sum(is_seed_right(scratch, seed, faulty) for seed in range(1, JOBS + 1))
        yield Figure(f"{name}, of {JOBS}", right, "jobs", at_least=JOBS)
