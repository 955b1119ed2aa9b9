"""Runs benchmark suites and prints each figure beside its target. The status is 1 if a target is missed.

A suite is a file in suites/ with a function `figures(scratch: Path) -> Iterator[Figure]`.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from measure import Figure


def describe(figure: Figure) -> str:
    bounds = {"at most": figure.at_most, "at least": figure.at_least}
    target = ", ".join(f"{word} {bound:,g}" for word, bound in bounds.items() if bound is not None)
    verdict = "" if not target else "MISSED" if figure.misses_target() else "met"
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 1000 else f"{figure.value:.3g}"
    return f"  {figure.name:<72} {value:>11} {figure.unit:<14} {target:<18} {verdict}".rstrip()


def main() -> int:
    known = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of: {', '.join(known)} (default: all)")
    chosen = parser.parse_args().suites or known
    if unknown := set(chosen) - set(known):
        parser.error(f"no suite named {', '.join(sorted(unknown))}; there are: {', '.join(known)}")

    missed = False
    for name in chosen:
        print(name, flush=True)
        with tempfile.TemporaryDirectory(prefix="hccl-diag-bench-") as scratch:
            for figure in importlib.import_module(f"suites.{name}").figures(Path(scratch)):
                print(describe(figure), flush=True)
                missed |= figure.misses_target()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
