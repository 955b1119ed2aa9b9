"""The files of src/ include each other in one direction only."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"


def test_no_includes_form_a_circle() -> None:
    """A header and its source count as one unit. `prepare` raises an error that lists the circle."""
    includes: dict[str, set[str]] = {}
    for path in SOURCES.rglob("*.[ch]pp"):
        unit = str(path.relative_to(SOURCES).with_suffix(""))
        included = set(re.findall(r'^#include "(.*)\.hpp"', path.read_text(), re.MULTILINE))
        includes.setdefault(unit, set()).update(included - {unit})
    assert "host/recorder" in includes["host/library"]
    TopologicalSorter(includes).prepare()
