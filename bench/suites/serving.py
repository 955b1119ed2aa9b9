"""`hccl-diag serving` on generated recordings.

The targets are 25 and 50 times less than ms_service_profiler.parse 26.0.0 took for the same inputs on two AMD EPYC
cores: 117 and 178 CPU seconds for all formats, and 62 for CSV alone.
"""

import json
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from measure import SOURCE_DIR, TOOL, Figure, Usage, run

GENERATOR = SOURCE_DIR / "tests" / "e2e" / "serving" / "make_serving_input.py"
LOAD = ["--tp", "2", "--max-output", "128", "--rate", "8", "--blocks", "2048"]
HOUR_NS = 3600 * 10**9


def parse(recording: Path, requests: int, *flags: str, runs: int = 3) -> Usage:
    """The median run."""
    output = recording.with_name("results")
    usages = []
    for _ in range(runs):
        usages.append(run([TOOL, "serving", "--input-path", recording, "--output-path", output, "--json", *flags]))
        shutil.rmtree(output)
    if (found := json.loads(usages[0].stdout)["finished_requests"]) != requests:
        raise RuntimeError(f"{recording}: expected {requests} finished requests, found {found}")
    return sorted(usages, key=lambda usage: usage.cpu_seconds)[runs // 2]


def repeat_ten_times(recording: Path, id_prefix: str) -> None:
    """Appends nine copies of all events, each an hour later and with request ids of its own."""
    for path in recording.rglob("*.db"):
        with closing(sqlite3.connect(path)) as database, database:
            (count,) = database.execute("SELECT max(id) FROM slice").fetchone()
            for copy in range(1, 10):
                database.execute(
                    "INSERT INTO slice (timestamp, end_time, name, cat, args, pid, tid) "
                    "SELECT timestamp + ?1, end_time + ?1, name, cat, replace(args, ?2, ?3), pid, tid "
                    "FROM slice WHERE id <= ?4", (copy * HOUR_NS, id_prefix, f"{copy}{id_prefix[1:]}", count))


def figures(scratch: Path) -> Iterator[Figure]:
    for scenario, requests, flags, id_prefix, title, seconds in (
        ("vllm", 1400, "--token-budget 512", "cmpl-", "vLLM, 65 MB", 4.7),
        ("mindie", 1000, "", "req-", "MindIE, 44 MB", 7.0),
    ):
        recording = scratch / scenario
        run([sys.executable, GENERATOR, scenario, requests, recording, *LOAD, *flags.split()])
        once = parse(recording, requests)
        yield Figure(f"{title}, all formats", once.cpu_seconds, "CPU s", at_most=seconds)
        yield Figure(f"{title}, all formats, memory", once.peak_mib, "MiB", at_most=400)
        if scenario == "vllm":
            csv_only = parse(recording, requests, "--format", "csv")
            yield Figure(f"{title}, CSV only", csv_only.cpu_seconds, "CPU s", at_most=1.2)

        repeat_ten_times(recording, id_prefix)
        tenfold = parse(recording, 10 * requests, runs=1)
        # A fifth is allowed for the noise of a single run.
        yield Figure(f"{title}, ten times the input: CPU time", tenfold.cpu_seconds / once.cpu_seconds, "x", at_most=12)
        yield Figure(f"{title}, ten times the input: memory", tenfold.peak_mib / once.peak_mib, "x", at_most=10)
        shutil.rmtree(recording)
