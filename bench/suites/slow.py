"""`hccl-diag slow` and `report` on generated jobs of 1,024 ranks: their speed, and whom they blame."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import BUILD_DIR, TOOL, Figure, Usage, run

GENERATOR = BUILD_DIR / "bin" / "generate-job"
# 128 hosts. A step has 33 calls on a middle stage.
JOB = "--tensor 8 --data 16 --pipeline 8 --clock-offset 12 --clock-drift 100".split()
SEEDS = range(1, 101)


def generate(directory: Path, *options: str | int) -> dict[str, Any]:
    shutil.rmtree(directory, ignore_errors=True)
    truth: dict[str, Any] = json.loads(run([GENERATOR, "-o", directory, *JOB, *options]).stdout)
    return truth


def timed_slow(directory: Path, ops_per_rank: int, *options: str) -> Usage:
    truth = generate(directory, "--steps", ops_per_rank // 33, "--fault", "straggler", *options)
    if truth["calls"] < 0.99 * 1024 * ops_per_rank:
        raise RuntimeError(f"only {truth['calls']} calls were generated")
    usage = run([TOOL, "slow", directory, "--json"])
    if not is_right(json.loads(usage.stdout), truth):
        raise RuntimeError("the wrong rank was blamed")
    return usage


def is_right(result: dict[str, Any], truth: dict[str, Any]) -> bool:
    """Whether exactly the faulty rank or link is blamed or, with launch times only, suspected."""
    ranks = [culprit["rank"] for culprit in result["culprits"]]
    links = [link["ranks"] for link in result["slow_links"]]
    has_launches_only = result["method"] == "launch_gaps"
    if has_launches_only and not ranks:
        ranks = result["suspects"]
    if not truth["faults"]:
        return not ranks and result["verdict"] == ("unknown" if has_launches_only else "healthy")
    fault = truth["faults"][0]
    if fault["kind"] == "slow-link":
        return not ranks and links == [[fault["rank"], fault["peer"]]]
    return ranks == [fault["rank"]] and not links


def speed(scratch: Path) -> Iterator[Figure]:
    small = timed_slow(scratch / "job", 1_000)
    large = timed_slow(scratch / "job", 10_000)
    yield Figure("slow, 1,024 ranks x 10,000 ops", large.wall_seconds, "s", at_most=10)
    yield Figure("slow, 1,024 ranks x 10,000 ops, on all cores together", large.cpu_seconds, "CPU s", at_most=3)
    yield Figure("slow, peak memory", large.peak_mib, "MiB", at_most=512)
    yield Figure("slow, time for ten times the ops", large.cpu_seconds / small.cpu_seconds, "times", at_most=12)
    run([TOOL, "report", scratch / "job", "-o", scratch / "report.html"])
    yield Figure("report, 1,024 ranks x 10,000 ops", (scratch / "report.html").stat().st_size / 1e6, "MB", at_most=10)
    launches = timed_slow(scratch / "job", 10_000, "--launch-only")
    yield Figure("slow, the same with launch times only", launches.wall_seconds, "s", at_most=10)
    yield Figure("slow, the same with launch times only, on all cores together", launches.cpu_seconds, "CPU s")
    yield Figure("slow, the same with launch times only, peak memory", launches.peak_mib, "MiB", at_most=512)


def memory(scratch: Path) -> Iterator[Figure]:
    generate(scratch / "job", "--steps", 390)
    usage = run([TOOL, "slow", scratch / "job"])
    yield Figure("slow, 13 million calls, peak memory", usage.peak_mib, "MiB", at_most=512)
    shutil.rmtree(scratch / "job")
    wide = "--tensor 8 --data 256 --pipeline 8 --steps 10 --microbatches 2 --layers 1".split()
    run([GENERATOR, "-o", scratch / "job", *wide])
    for command in ("slow", "summary", "hang"):
        usage = run([TOOL, command, scratch / "job"], status=None)
        yield Figure(f"{command}, 16,384 ranks, peak memory", usage.peak_mib, "MiB", at_most=400)


def accuracy(scratch: Path) -> Iterator[Figure]:
    """Of every five seeds, two have launch times only, and one has a slow link."""
    variants = [("straggler",), ("stutter",), ("slow-link", "--tasks"), ("straggler", "--launch-only"),
                ("stutter", "--launch-only")]

    def analyse(seed: int, *options: str) -> tuple[dict[str, Any], dict[str, Any]]:
        truth = generate(scratch / "job", "--steps", 12, "--seed", seed, *options)
        return json.loads(run([TOOL, "slow", scratch / "job", "--json"]).stdout), truth

    faulty = [analyse(seed, "--fault", *variants[seed % 5]) for seed in SEEDS]
    yield Figure("seeded faults blamed on their rank or link alone", sum(is_right(*job) for job in faulty), "of 100",
                 at_least=100)
    healthy = (analyse(100 + seed, *variants[seed % 5][1:]) for seed in SEEDS)
    yield Figure("healthy jobs with nobody accused", sum(is_right(*job) for job in healthy), "of 100", at_least=100)
    ratios = sorted(result["culprits"][0]["cost_ms"] / truth["cost_ms"] for result, truth in faulty
                    if result["culprits"] and result["method"] == "own_time")
    yield Figure("stated cost over true cost in a pipeline, median", ratios[len(ratios) // 2], "times")
    yield Figure("stated cost over true cost in a pipeline, highest", ratios[-1], "times")


def figures(scratch: Path) -> Iterator[Figure]:
    yield from speed(scratch)
    yield from memory(scratch)
    yield from accuracy(scratch)
