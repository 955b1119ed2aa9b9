"""What our own threads cost a job, in CPU time, memory and disk."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from measure import BUILD_DIR, Figure, run

BENCH = BUILD_DIR / "bin" / "hccl-diag-bench"
BLOCK = {"HCCL_DIAG_ON_FULL": "block"}


def load(env: dict[str, str], **options: float) -> dict[str, float]:
    arguments = [part for name, value in options.items() for part in ("--" + name.replace("_", "-"), str(value))]
    result: dict[str, float] = json.loads(run([BENCH, "load", *arguments], env).stdout)
    return result


def throughput(capture: dict[str, str], directory: Path) -> Iterator[Figure]:
    settings: dict[str, dict[str, str]] = {"1 thread": {}, "2 threads": {"HCCL_DIAG_THREADS": "2"}}
    for name, env in settings.items():
        done = load({**BLOCK, **env}, events=2e7)
        rate = done["records"] / done["runtime_cpu_seconds"] / 1e6
        yield Figure(f"records to a discarding backend, {name}", rate, "M per CPU s", at_least=15)

    done = load({**BLOCK, **capture}, events=1e7, switches=0)
    yield Figure("events to the capture", done["events"] / done["runtime_cpu_seconds"] / 1e6, "M per CPU s", at_least=5)
    size = sum(path.stat().st_size for path in directory.iterdir())
    yield Figure("  their size", size / done["events"], "bytes each", at_most=24)
    shutil.rmtree(directory)


def cpu_share(capture: dict[str, str]) -> Iterator[Figure]:
    done = load(capture, events=300_000, rate=30_000, idle=10)
    busy = 100 * done["runtime_cpu_seconds"] / done["seconds"]
    yield Figure("CPU at 30,000 events/s, both backends", busy, "% of a core", at_most=1)
    yield Figure("CPU when idle", 100 * done["idle_cpu_seconds"] / 10, "% of a core", at_most=0.05)
    dropped = load(capture, events=5e6, rate=1e6)["dropped_calls"]
    yield Figure("calls dropped at a million events/s, default settings", dropped, at_most=0)


def memory(capture: dict[str, str]) -> Iterator[Figure]:
    env = {**BLOCK, **capture, "HCCL_DIAG_MAX_BYTES": "32M"}
    for mode, graph in (("eager", 0), ("graph", 1)):
        done = load(env, events=1e8, comms=8, graph=graph)
        yield Figure(f"memory, 8 communicators, 100 million {mode} events", done["added_kib"] / 1024, "MiB", at_most=32)
        yield Figure("  of which in the second half", (done["added_kib"] - done["added_kib_halfway"]) / 1024, "MiB")

    def per_communicator(**more: float) -> float:
        return (load(env, events=1e7, **more)["added_kib"] - load(env, events=1e7)["added_kib"]) / 64

    yield Figure("memory of an unused communicator", per_communicator(unused_comms=64), "KiB", at_most=128)
    yield Figure("memory of a busy communicator", per_communicator(comms=65), "KiB", at_most=640)


def figures(scratch: Path) -> Iterator[Figure]:
    directory = scratch / "job"
    capture = {"HCCL_DIAG_OUTPUT": str(directory)}
    yield from throughput(capture, directory)
    yield from cpu_share(capture)
    yield from memory(capture)
