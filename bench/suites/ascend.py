"""Reading Ascend profiles: generated jobs of 2,000 AllReduce ops on 64 ranks (127 MB), and ten times that."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import SOURCE_DIR, TOOL, Figure, Usage, best_of, run

LATE_RANK = 5


def measure_job(scratch: Path, ranks: int, ops: int) -> dict[str, Usage]:
    job = scratch / "job"
    run([sys.executable, SOURCE_DIR / "bench" / "make_cluster_input.py", job, ranks, ops])
    usage = {"cluster": best_of(3, [TOOL, "cluster", job]), "slow": best_of(3, [TOOL, "slow", job, "--json"])}
    shutil.rmtree(job)
    culprits = [culprit["rank"] for culprit in json.loads(usage["slow"].stdout)["culprits"]]
    if culprits != [LATE_RANK]:
        raise RuntimeError(f"slow named {culprits} instead of rank {LATE_RANK}")
    return usage


def figures(scratch: Path) -> Iterator[Figure]:
    base = measure_job(scratch, 64, 2000)
    yield Figure("cluster, 64 ranks x 2,000 ops", base["cluster"].cpu_seconds, "CPU s", at_most=1.4)
    yield Figure("cluster, peak memory", base["cluster"].peak_mib, "MiB", at_most=250)
    yield Figure("slow, 64 ranks x 2,000 ops", base["slow"].cpu_seconds, "CPU s", at_most=0.5)
    yield Figure("slow, peak memory", base["slow"].peak_mib, "MiB")

    for what, ranks, ops in ("ops", 64, 20_000), ("ranks", 640, 2000):
        for command, usage in measure_job(scratch, ranks, ops).items():
            name = f"{command}, ten times the {what}"
            yield Figure(f"{name}: CPU time", usage.cpu_seconds / base[command].cpu_seconds, "times", at_most=12)
            yield Figure(f"{name}: peak memory", usage.peak_mib, "MiB", at_most=10 * base[command].peak_mib)
