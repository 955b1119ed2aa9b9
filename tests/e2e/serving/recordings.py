"""Writes serving recordings, and reads them and the parser's results back."""

import csv
import json
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace
from unittest import mock

import make_serving_input

EPOCH_NS = make_serving_input.EPOCH_NS  # 2026-01-01 10:00:03 in UTC+8
csv.field_size_limit(sys.maxsize)


def generate(directory, arguments):
    """Simulates a server: `arguments` are a scenario, a size and flags of make_serving_input.py."""
    scenario, size, *flags = arguments.split()
    with mock.patch.object(sys, "argv", ["make_serving_input.py", scenario, size, str(directory), *flags]):
        make_serving_input.main()
    return directory


def span(start_ms, end_ms, domain, name, attributes=None):
    """A row for `write_process`. Times count from EPOCH_NS; attributes are a dict, or text or bytes to store as is."""
    text = attributes if isinstance(attributes, (str, bytes)) else json.dumps(attributes or {})
    return EPOCH_NS + round(start_ms * 1e6), EPOCH_NS + round(end_ms * 1e6), domain, name, text


def instant(time_ms, domain, name, attributes=None):
    return span(time_ms, time_ms, domain, name, attributes)


def write_process(directory, rows, host="node", pid=100, mstx=(), **meta):
    """Writes a file of the current format. `mstx` holds further rows of the older one: start, end and message."""
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"ms_service_{host}-{pid}.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(make_serving_input.SLICE_SCHEMA + make_serving_input.MSTX_SCHEMA.split(";")[1])
        database.executemany("INSERT INTO Meta VALUES (?, ?, '')", {"hostname": host, "ppid": 1, **meta}.items())
        database.executemany(
            "INSERT INTO slice (timestamp, end_time, cat, name, args, pid, tid) "
            f"VALUES (?, ?, CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), {pid}, {pid})", rows)
        database.executemany(f"INSERT INTO Mstx VALUES (?3, 2, 0, ?1, ?2, {pid}, {pid})", mstx)
    return path


def simple_request(rid, arrival_ms=0):
    """Arrives, waits 2 ms, and gets its only token 14 ms after its arrival."""
    entries = {"rid": [{"rid": rid, "iter": 0}]}
    return [instant(arrival_ms, "Request", "httpReq", {"rid": rid}),
            instant(arrival_ms + 1, "Schedule", "Enqueue", {"rid": rid, "status": "waiting"}),
            instant(arrival_ms + 3, "Schedule", "Dequeue", {"rid": rid, "status": "waiting"}),
            span(arrival_ms + 3, arrival_ms + 4, "Schedule", "BatchSchedule", entries),
            span(arrival_ms + 4, arrival_ms + 14, "Schedule", "Execute", entries),
            span(arrival_ms + 5, arrival_ms + 13, "Execute", "forward", {"rid": [rid]}),
            instant(arrival_ms + 15, "Request", "httpRes", {"rid": rid, "recvTokenSize=": 8, "replyTokenSize=": 1})]


def query(path, sql):
    with closing(sqlite3.connect(path.resolve().as_uri() + "?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def recorded_events(directory):
    """The `slice` rows of a generated recording in start order, with times in ms and vLLM's id suffixes removed."""
    events = []
    for path in directory.rglob("ms_service_*.db"):
        if not query(path, "SELECT 1 FROM sqlite_master WHERE name = 'slice'"):
            continue
        for row in query(path, "SELECT * FROM slice"):
            args = json.loads(row["args"])
            listed = args.get("rid", [])
            entries = [item if isinstance(item, dict) else {"rid": item}
                       for item in (listed if isinstance(listed, list) else [listed])]
            events.append(SimpleNamespace(
                name=row["name"], domain=row["cat"], pid=row["pid"], args=args, entries=entries,
                ids=["-".join(entry["rid"].split("-")[:2]) for entry in entries],
                start=(row["timestamp"] - EPOCH_NS) / 1e6, end=(row["end_time"] - EPOCH_NS) / 1e6))
    return sorted(events, key=lambda event: event.start)


def typed(cell):
    """One spelling of null, and numbers by value."""
    if cell in (None, "", "None", "<NA>"):
        return None
    try:
        return float(cell)
    except ValueError:
        return cell


class Results:
    """The parser's output directory."""

    def __init__(self, directory, process):
        self.directory, self.stdout, self.stderr = directory, process.stdout, process.stderr

    def files(self):
        return {str(path.relative_to(self.directory)) for path in self.directory.rglob("*") if path.is_file()}

    def csv(self, name):
        return read_csv(self.directory / f"{name}.csv")

    def table(self, name):
        return self.query(f'SELECT * FROM "{name}"')

    def query(self, sql):
        return query(self.directory / "profiler.db", sql)

    def trace(self, phases=None):
        def refuse(word):
            raise ValueError(f"{word} is not JSON")

        events = json.loads((self.directory / "chrome_tracing.json").read_text("utf-8"), parse_constant=refuse)
        return [event for event in events if phases is None or event["ph"] in phases]


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [{key: typed(cell) for key, cell in row.items()} for row in csv.DictReader(file, strict=True)]


def column(rows, name):
    return [row[name] for row in rows]


def snapshot(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}
