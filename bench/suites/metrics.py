"""`hccl-diag metrics` on generated profiles with ten metrics: the whole command, with every output file."""

import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from measure import TOOL, Figure, Usage, run

STATEMENTS_PER_PROCEDURE = 50
PROCEDURES_PER_FILE = 20
FORMULAS = [
    "<apply><divide/><ci>m0</ci><ci>m1</ci></apply>",
    "<apply><minus/><ci>m0</ci><ci>m2</ci></apply>",
    "<apply><max/><ci>m1</ci><ci>m2</ci><ci>m3</ci></apply>",
    "<apply><times/><cn>100</cn><apply><divide/><ci>m4</ci><ci>m5</ci></apply></apply>",
]


def write_profile(path: Path, statements: int, measured: int) -> None:
    """Every statement has a value of every metric."""
    chance = random.Random(1)
    values = ["".join(f'<M n="{n}" v="{chance.randrange(1, 10**6)}"/>' for n in range(measured)) for _ in range(4099)]
    declared = "".join(f'<METRIC shortName="{n}" nativeName="event{n}" period="1"/>' for n in range(measured))
    with path.open("w") as out:
        out.write(f'<PROFILE version="3.0"><PROFILEPARAMS><METRICS>{declared}</METRICS></PROFILEPARAMS>\n')
        out.write('<PROFILESCOPETREE><PGM n="generated">\n')
        for file in range(statements // STATEMENTS_PER_PROCEDURE // PROCEDURES_PER_FILE):
            out.write(f'<F n="src/file{file}.c">\n')
            for procedure in range(PROCEDURES_PER_FILE):
                rows = enumerate(chance.choices(values, k=STATEMENTS_PER_PROCEDURE), procedure * 100 + 1)
                body = "".join(f'<S b="{line}">{row}</S>\n' for line, row in rows)
                out.write(f'<P n="procedure{procedure}">\n{body}</P>\n')
            out.write("</F>\n")
        out.write("</PGM></PROFILESCOPETREE></PROFILE>\n")


def measure_view(scratch: Path, statements: int, measured: int, profiles: int = 1) -> Usage:
    """The metrics that are not measured are computed."""
    write_profile(scratch / "run.pxml", statements, measured // profiles)
    sources = []
    for profile in range(profiles):
        if not (scratch / f"{profile}.pxml").exists():
            (scratch / f"{profile}.pxml").symlink_to("run.pxml")
        sources += [f'<FILE name="{profile}.pxml" select="{n}"/>' for n in range(measured // profiles)]
    sources += [f"<COMPUTE><math>{formula}</math></COMPUTE>" for formula in FORMULAS[:10 - measured]]
    metrics = "".join(f'<METRIC name="m{n}">{source}</METRIC>' for n, source in enumerate(sources))
    (scratch / "config.xml").write_text(f"<HPCVIEW>{metrics}</HPCVIEW>")

    usage = run([TOOL, "metrics", scratch / "config.xml", "-o", scratch / "out"])
    with (scratch / "out" / "metrics.csv").open("rb") as rows:
        if sum(row.startswith(b"4,S ") for row in rows) != statements:
            raise RuntimeError("statements are missing from metrics.csv")
    shutil.rmtree(scratch / "out")
    return usage


def figures(scratch: Path) -> Iterator[Figure]:
    small = measure_view(scratch, 100_000, 10)
    large = measure_view(scratch, 1_000_000, 10)
    yield Figure("1,000,000 statements, ten measured metrics", large.cpu_seconds, "CPU s", at_most=5)
    yield Figure("1,000,000 statements, ten measured metrics, peak memory", large.peak_mib, "MiB")
    yield Figure("time for ten times the statements", large.cpu_seconds / small.cpu_seconds, "times", at_most=13)
    mixed = measure_view(scratch, 1_000_000, 6)
    yield Figure("1,000,000 statements, six measured and four computed metrics", mixed.cpu_seconds, "CPU s", at_most=5)
    apart = measure_view(scratch, 1_000_000, 10, profiles=10)
    yield Figure("1,000,000 statements, ten profiles of one metric each", apart.cpu_seconds, "CPU s", at_most=5)
