"""The time of a call, beside other recorders in the same run, and across the thread settings."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from measure import BUILD_DIR, SOURCE_DIR, Figure, run

PEERS = BUILD_DIR / "bin" / "hccl-diag-peers"
WITH_LTTNG = SOURCE_DIR / "bench" / "core" / "peers" / "with-lttng"
OTHER_SETTINGS = {
    "2 pool threads": {"HCCL_DIAG_THREADS": "2"},
    "a lane that holds the run": {"HCCL_DIAG_LANE_CAPACITY": "32768"},
    "a thread per stage": {f"HCCL_DIAG_{stage}_THREADS": "1" for stage in ("COLLECTOR", "TRACKER", "REPORTER")},
}


def measure_rows(command: Sequence[str | Path], env: dict[str, str]) -> list[dict[str, Any]]:
    output = run(command, {"HCCL_DIAG_ON_FULL": "block", **env}).stdout
    return [json.loads(line) for line in output.splitlines()]


def describe(row: dict[str, Any], name: str) -> Figure:
    quantiles = " / ".join(f"{row[key]:g}" for key in ("p50", "p99", "p99.9"))
    return Figure(f"{row['unit']}, {row['load']}, {name} ({quantiles})", row["mean"], "ns")


def figures(scratch: Path) -> Iterator[Figure]:
    print("  means, with p50 / p99 / p99.9 in brackets")
    rows = measure_rows([WITH_LTTNG, PEERS], {})
    yield from (describe(row, row["name"]) for row in rows)
    for setting, env in OTHER_SETTINGS.items():
        yield from (describe(row, setting) for row in measure_rows([PEERS, "hccl-diag"], env))

    for load in ("burst", "sustained"):
        mean = {row["name"]: row["mean"] for row in rows if (row["load"], row["unit"]) == (load, "task")}
        yield Figure(f"task call against the floor, {load}", mean["hccl-diag"] / mean["floor"], "x", at_most=2.5)
        yield Figure(f"synchronous reporter against the task call, {load}",
                     mean["synchronous reporter"] / mean["hccl-diag"], "x", at_least=1)
        yield Figure(f"LTTng-UST against the task call, {load}", mean["LTTng-UST"] / mean["hccl-diag"], "x", at_least=4)
