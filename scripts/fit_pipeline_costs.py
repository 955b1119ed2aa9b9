"""Fits the built-in cost model to a table of measured rates.

Usage: python3 scripts/fit_pipeline_costs.py TABLE.tsv > tools/pipeline/costs/fitted_rates.txt
"""

import math
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

Points = Sequence[tuple[float, float]]

HEADER = """\
# The built-in cost model, fitted to Ascend 910B1 rates by scripts/fit_pipeline_costs.py.
#
#   rate(x) = min(peak, x / (startup + x / stream)), for x no less than smallest
#
# x is bytes for move and vector rows, repeats for repeat rows and m*k*n for the cube. Rates are GiB/s for move and
# repeat rows, and bytes per cycle otherwise. Where block is not 0, an x above half a block that is no multiple of it
# takes ragged times as long. A row ends with the keys that it prices, where "NAME: A B" stands for NAME_A and NAME_B.
#
# kind smallest startup stream peak block ragged keys"""
BITS = {"INT4": 8, "INT8": 8, "UINT8": 8, "FP16": 16, "BF16": 16, "INT16": 16, "UINT16": 16, "INT64": 64}
BLOCKS = {"GM_TO_L1_TRANS": 32768}
SAME_LAW_TOLERANCE = 0.03


@dataclass(frozen=True)
class Law:
    smallest: float
    startup: float
    stream: float
    peak: float
    block: float = 0
    ragged: float = 0

    def rate(self, x: float) -> float:
        x = max(x, self.smallest)
        ragged = self.ragged if 0 < self.block / 2 < x and x % self.block else 1
        return min(self.peak, x / (self.startup + x / self.stream)) / ragged

    def error(self, points: Points) -> float:
        """The mean relative error, weighted so that each doubling of x counts alike. One wild point counts little."""
        weights = [math.log(min(2, after[0] / before[0])) for before, after in zip(points, points[1:])]
        weights.append(math.log(2))
        weights[0] += 2 * math.log(2)  # The first point also prices everything smaller.
        misses = (min(0.5, abs(math.log(self.rate(x) / y))) for x, y in points)
        return sum(weight * miss for weight, miss in zip(weights, misses)) / sum(weights)


def descend(law: Law, error: Callable[[Law], float]) -> Law:
    """Scales one or two figures at a time, by ever smaller steps, while the error falls."""
    moves = [{"startup": 1}, {"stream": 1}, {"peak": 1}, {"ragged": 1}, {"startup": 1, "stream": 1}]
    step = 1.5
    while step > 1.001:
        trials = [
            replace(law, **{name: min(1e6, getattr(law, name) * factor) for name in move})
            for move in moves
            for factor in (step, 1 / step)
        ]
        best = min(trials, key=error)
        law, step = (best, step) if error(best) < error(law) - 1e-6 else (law, math.sqrt(step))
    return law


def fit(points: Points, block: float) -> Law:
    smallest, first_rate = points[0]
    peak = points[-1][1]
    guesses = [
        Law(smallest, share * smallest / first_rate, ratio * peak, peak, block, block and 1.5)
        for share in (0.2, 0.9)
        for ratio in (1.05, 3, 1000)
    ]
    return min((descend(guess, lambda law: law.error(points)) for guess in guesses), key=lambda law: law.error(points))


def read_curves(table: Path) -> list[tuple[str, str, Points]]:
    curves: list[tuple[str, str, Points]] = []
    for line in table.read_text().splitlines():
        if line.startswith("#"):
            continue
        kind, key, _, _, text = line.split("\t")
        scale = BITS.get(key.split("_")[1], 32) / 8 if kind == "vector" else 1
        points = [(float(x) * scale, float(y)) for x, y in (point.split(":") for point in text.split())]
        if kind in ("vector", "repeat"):  # From the last point on, these run at their best rate.
            points[-1] = (points[-1][0], max(y for _, y in points))
        curves.append((kind, key, points))
    return curves


def spell_keys(kind: str, keys: Sequence[str]) -> str:
    if kind != "vector":
        return " ".join(keys)
    types: dict[str, list[str]] = {}
    for key in keys:
        name, rest = key.split("_", 1)
        types.setdefault(name, []).append(rest)
    return " ".join(f"{name}: {' '.join(each)}" for name, each in types.items())


def main(table: Path) -> None:
    rows: list[tuple[str, Law, list[str]]] = []
    for kind, key, points in read_curves(table):
        law = fit(points, BLOCKS.get(key, 0))
        alike = [row for row in rows if row[0] == kind == "vector"]
        nearest = min(alike, key=lambda row: row[1].error(points), default=None)
        if nearest and nearest[1].error(points) < law.error(points) + SAME_LAW_TOLERANCE:
            nearest[2].append(key)
        else:
            rows.append((kind, law, [key]))

    print(HEADER)
    for kind, law, keys in rows:
        figures = f"{law.smallest:g} {law.startup:.3g} {law.stream:.3g} {law.peak:.3g} {law.block:g} {law.ragged:.3g}"
        row = f"{kind} {figures} {spell_keys(kind, keys)}"
        print(textwrap.fill(row, 120, subsequent_indent="    ", break_long_words=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
