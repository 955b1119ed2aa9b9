"""What recording costs an unmodified program: LAMMPS's melt example on two ranks, in pairs of runs with and without."""

import json
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from measure import SOURCE_DIR, TOOL, Figure, Usage, run

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
ON_LOOPBACK = SOURCE_DIR / "scripts" / "on-loopback"
PAIRS = 41
STEPS = 1000


def run_melt(script: Path, capture: Path | None) -> Usage:
    record: list[str | Path] = [TOOL, "record", "-o", capture, "--"] if capture else []
    return run([ON_LOOPBACK, *record, "mpirun", "-np", 2, "lmp", "-in", script, "-log", "none"])


def loop_seconds(usage: Usage) -> float:
    """LAMMPS's own timing, which leaves out starting and stopping."""
    return float(re.findall(r"^Loop time of (\S+)", usage.stdout, re.M)[0])


def figures(scratch: Path) -> Iterator[Figure]:
    script = scratch / "in.melt"
    script.write_text(re.sub(r"^run\s+\d+", f"run {STEPS}", MELT.read_text(), flags=re.M))
    pairs = []
    for pair in range(PAIRS):
        capture = scratch / f"job{pair}"
        # Taking turns to go first cancels any drift in the machine's speed.
        runs = {where: run_melt(script, where) for where in ((capture, None) if pair % 2 else (None, capture))}
        pairs.append((runs[capture], runs[None]))

    ranks = json.loads(run([TOOL, "summary", scratch / "job0", "--json"]).stdout)["ranks"]
    if [(rank["dropped"], rank["complete"]) for rank in ranks] != [(0, True)] * 2:
        raise RuntimeError("the recording is incomplete")

    added = [100 * (recorded.wall_seconds / plain.wall_seconds - 1) for recorded, plain in pairs]
    quartiles = statistics.quantiles(added)
    yield Figure(f"run time added, median of {PAIRS} pairs", statistics.median(added), "%", at_most=2)
    yield Figure("  spread between the pairs' quartiles", quartiles[2] - quartiles[0], "%")
    yield Figure("  added to LAMMPS's own loop time",
                 statistics.median(100 * (loop_seconds(a) / loop_seconds(b) - 1) for a, b in pairs), "%")
    yield Figure("  added to the CPU time of all processes",
                 statistics.median(100 * (a.cpu_seconds / b.cpu_seconds - 1) for a, b in pairs), "%")
    yield Figure("ops recorded per rank", sum(ranks[0]["ops"].values()) / loop_seconds(pairs[0][0]), "per second")
