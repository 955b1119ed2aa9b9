"""Reads a trace by the rules of Perfetto's importer. Where Perfetto would lose something, an assertion fails."""

import json
import re
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def nanoseconds(microseconds: Decimal | int | str) -> int:
    return int(Decimal(microseconds) * 1000)


def flow_key(event: Event) -> tuple[int, str, str]:
    """A flow's id is a number, or a string that holds a hexadecimal one. Its points share a category and a name."""
    number = event["id"]
    if isinstance(number, str):
        assert re.fullmatch(r"(0x)?[0-9a-fA-F]{1,16}", number), f"invalid flow id: {event}"
        number = int(number, 16)
    assert 0 <= number < 2**64, f"invalid flow id: {event}"
    return number, event.get("cat", ""), event["name"]


def load_trace(path: Path) -> list[tuple[Event, Event]]:
    """Checks the trace, and returns its arrows as pairs of slices.

    Events are taken by time, and those of one time in the order of the file. The slices of a thread must nest or be
    disjoint. A point of a flow belongs to the innermost slice of its thread that is open at its time.
    """
    document = json.loads(path.read_text("utf-8"), parse_float=Decimal)
    events = [event for event in (document["traceEvents"] if isinstance(document, dict) else document)
              if event["ph"] in "XIstf"]
    open_slices: dict[tuple[Any, Any], list[tuple[int, Event]]] = defaultdict(list)
    flows: dict[tuple[int, str, str], Event] = {}
    arrows = []
    for event in sorted(events, key=lambda event: nanoseconds(event["ts"])):
        time, stack = nanoseconds(event["ts"]), open_slices[event["pid"], event["tid"]]
        if event["ph"] in "XI":
            end = time + (nanoseconds(event["dur"]) if event["ph"] == "X" else 0)
            while stack and stack[-1][0] <= time:
                stack.pop()
            assert time <= end and (not stack or end <= stack[-1][0]), f"{event} overlaps {stack[-1:]}"
            assert len(stack) < 255, f"nested too deeply: {event}"
            stack.append((end, event))
            continue
        enclosing = [each for end, each in stack if time <= end]
        assert enclosing, f"no slice encloses {event}"
        key = flow_key(event)
        assert (event["ph"] == "s") == (key not in flows), f"a flow starts twice or not at all: {event}"
        assert event["ph"] != "f" or event.get("bp") == "e", f"the end of a flow binds to the next slice: {event}"
        if key in flows:
            arrows.append((flows[key], enclosing[-1]))
        flows[key] = enclosing[-1]
    return arrows
