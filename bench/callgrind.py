"""Counts instructions with Valgrind's callgrind. Unlike times, the counts do not depend on the machine's load."""

import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import run


@dataclass(frozen=True)
class Counts:
    instructions_by_thread: list[int]
    functions_by_thread: list[set[str]]
    calls: Counter[tuple[str, str]]
    """By caller and callee. Once a pair has run in the counted region, callgrind adds its calls from outside too."""


def count(command: Sequence[str | Path | int], inside: str = "", env: Mapping[str, str] | None = None) -> Counts:
    """With `inside`, a pattern of function names, only what runs inside those functions is counted."""
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--separate-threads=yes", "--compress-strings=no", "--compress-pos=no"]
        options += [f"--callgrind-out-file={scratch}/out"] + ([f"--toggle-collect={inside}"] if inside else [])
        run(["valgrind", "--quiet", "--tool=callgrind", *options, *command], env)
        profiles = [path.read_text() for path in sorted(Path(scratch).glob("out-*"))]

    totals = [int(total) for text in profiles for total in re.findall(r"^totals: (\d+)", text, re.M)]
    calls: Counter[tuple[str, str]] = Counter()
    for function in "".join(profiles).split("\nfn=")[1:]:
        caller = function.partition("\n")[0]
        for callee, times, cost in re.findall(r"^cfn=(.*)\ncalls=(\d+).*\n\S+ ?(\d*)", function, re.M):
            calls[caller, callee] += int(times) if int(cost or 0) else 0
    return Counts(totals, [set(re.findall(r"^fn=(.*)", text, re.M)) for text in profiles], calls)
