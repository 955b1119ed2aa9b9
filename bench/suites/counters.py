"""Host counters: the cost of a multiplexing tick as CPUs are added, and what sampling adds to a job."""

import json
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD_DIR, Figure, run

EVENTS_PER_SECOND = 30_000
SECONDS = 4
IDLE_SECONDS = 4


def tick_figures() -> Iterator[Figure]:
    program = BUILD_DIR / "bin" / "hccl-diag-bench-counters"
    ticks = {cpus: json.loads(run([program, cpus]).stdout) for cpus in (1, 272, 4096)}
    for cpus, tick in ticks.items():
        yield Figure(f"a tick with 10 groups on each of {cpus:,} CPUs", tick["trees_ns"], "ns")
        yield Figure("  the same by walking a list", tick["list_ns"], "ns")
        yield Figure("  groups that it looks at", tick["groups_visited"], at_most=10)
    yield Figure("a tick at 4,096 CPUs against one at 1", ticks[4096]["trees_ns"] / ticks[1]["trees_ns"], "times",
                 at_most=1.5)


def runtime_cpu(capture: Path, counters: dict[str, str]) -> tuple[float, float]:
    """The library's threads' share of one CPU, in percent: under load, and then idle."""
    command: list[str | Path | int] = [BUILD_DIR / "bin" / "hccl-diag-bench", "load", "--switches", 0]
    command += ["--rate", EVENTS_PER_SECOND, "--events", EVENTS_PER_SECOND * SECONDS, "--idle", IDLE_SECONDS]
    load = json.loads(run(command, {"HCCL_DIAG_OUTPUT": str(capture), **counters}).stdout)
    return 100 * load["runtime_cpu_seconds"] / load["seconds"], 100 * load["idle_cpu_seconds"] / IDLE_SECONDS


def figures(scratch: Path) -> Iterator[Figure]:
    yield from tick_figures()
    busy, _ = runtime_cpu(scratch, {"HCCL_DIAG_COUNTERS": "none"})
    yield Figure(f"runtime CPU at {EVENTS_PER_SECOND:,} events/s, without sampling", busy, "%")
    busy, idle = runtime_cpu(scratch, {"HCCL_DIAG_COUNTERS": "thread"})
    yield Figure("  with the thread's own figures, as under record", busy, "%", at_most=1)
    yield Figure("  the same when the job is idle", idle, "%", at_most=0.05)
    groups = {"HCCL_DIAG_COUNTERS": "{task-clock,faults},{cpu-clock,minor-faults}", "HCCL_DIAG_COUNTER_SLOTS": "2"}
    yield Figure("  with two perf groups taking turns as well", runtime_cpu(scratch, groups)[0], "%")
