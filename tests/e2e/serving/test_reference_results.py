"""Our results equal those of ms_service_profiler.parse, but for its mistakes, which test_corrections.py covers."""

import gzip
import json
import re
from datetime import datetime
from types import SimpleNamespace

import pytest
from perfetto_rules import load_trace
from recordings import column, read_csv, typed

CASES = ["vllm_single", "mindie_single", "mindie_legacy", "pd_disaggregated", "moe_mspti", "eplb_dynamic",
         "eplb_no_routing"]
TRACE_TABLES = {"process", "thread", "slice", "counter", "flow"}
VIEW_OF = {"prefill_gen_speed": "Prefill_Generate_Speed_Latency_curve", "request_status": "Request_Status_curve",
           "first_token_latency": "First_Token_Latency_curve"}

# The tables and columns that the reference gets wrong throughout a case.
MISTAKES = {
    "vllm_single": {"first_token_latency", "prefill_gen_speed", "batch_exec", "request_status",
                    ("request", "first_token_latency"), ("batch_req", "batch_id")},
    "mindie_single": {"prefill_gen_speed", ("batch_req", "batch_id"), ("batch_req", "block")},
    "mindie_legacy": {"request_status", ("batch_req", "batch_id"), ("batch_req", "block")},
    "pd_disaggregated": {"prefill_gen_speed", ("request", "queue_wait_time"), ("batch_req", "batch_id"),
                         ("batch_req", "block")},
    "moe_mspti": set(),
    "eplb_dynamic": {"request_status"},
    "eplb_no_routing": {"request_status"},
}


@pytest.fixture(scope="module", params=CASES)
def case(request, data_dir, parse):
    directory = data_dir / "serving" / request.param
    expected = directory / "expected"
    return SimpleNamespace(
        name=request.param, expected=expected, ours=parse(directory / "input"), mistakes=MISTAKES[request.param],
        database=json.loads(gzip.decompress((expected / "profiler_db.json.gz").read_bytes())),
        trace=json.loads(gzip.decompress((expected / "chrome_tracing.json.gz").read_bytes())))


def rows_of(table):
    return [dict(zip(table["columns"], row)) for row in table["rows"]]


def microseconds(text):
    return datetime.strptime(text[:19], "%Y-%m-%d %H:%M:%S").timestamp() * 1e6 + int(text[20:] or 0)


def is_mistaken_cell(table, name, row):
    if table == "batch" and row["name"] == "modelRunnerExec":
        return name in ("prefill_batch_size", "decode_batch_size")
    if table == "kvcache" and row["name"] == "PullKVCache":
        return name == "kvcache_usage_rate"
    return table == "kvcache" and row["name"] == "Free" and "blocks" in name


def assert_same_rows(case, table, ours, theirs):
    assert len(ours) == len(theirs), table
    for our_row, their_row in zip(ours, theirs):
        for name, expected in their_row.items():
            if (table, name.removesuffix("(ms)")) in case.mistakes or is_mistaken_cell(table, name, their_row):
                continue
            actual, expected, where = typed(our_row[name]), typed(expected), (table, name, their_row)
            if table == "batch" and name in ("start_time(ms)", "end_time(ms)"):
                expected /= 1000
            if table in ("kvcache", "Kvcache_Usage_Percent_curve") and name.startswith(("start_", "datetime")):
                assert (actual[:19], len(actual)) == (expected, 26), where
            elif name in ("timestamp", "time"):
                assert abs(microseconds(actual) - microseconds(expected)) <= 1, where
            elif isinstance(expected, float):
                tolerance = 0.011 if table == "req_latency" else 1.1e-4 if table.endswith("_curve") else 1e-6
                assert actual == pytest.approx(expected, abs=tolerance, rel=0), where
            else:
                assert actual == expected, where


def test_the_same_csv_files_begin_with_the_same_columns(case):
    names = {path.name for path in case.expected.glob("*.csv")}
    assert {name for name in case.ours.files() if name.endswith(".csv")} == names
    for name in names:
        theirs, ours = (list(read_csv(directory / name)[0]) for directory in (case.expected, case.ours.directory))
        # The reference leaves out a KV column of batch.csv that is 0 throughout.
        ours = [header for header in ours if header in theirs or not ("blocks" in header or "kvcache" in header)]
        assert ours[:len(theirs)] == theirs, name


def test_csv_values(case):
    for path in case.expected.glob("*.csv"):
        assert_same_rows(case, path.stem, case.ours.csv(path.stem), read_csv(path))


def test_the_database_has_the_same_tables_and_views(case):
    ours = case.ours.query("SELECT name, type FROM sqlite_master WHERE type != 'index' AND name NOT LIKE 'sqlite%'")
    theirs = {name: table["kind"] for name, table in case.database.items()}
    if "coordinator" in theirs:
        theirs["coordinator_info"] = "view"
    assert {row["name"]: row["type"] for row in ours} == theirs
    assert set(column(case.ours.table("translate"), "key")) == set(case.database["translate"]["keys"])


def test_database_values(case):
    skipped = TRACE_TABLES | {"translate"} | case.mistakes | {VIEW_OF.get(table) for table in case.mistakes}
    for name, table in case.database.items():
        ours = case.ours.table(name)
        if name in skipped:
            continue
        if "row_count" in table:
            assert len(ours) == table["row_count"] and set(table["columns"]) <= set(ours[0]), name
            continue
        theirs = rows_of(table)
        if name == "Kvcache_Usage_Percent_curve" and case.name == "pd_disaggregated":
            ours = [{**row, "kvcache_usage_percent": row["kvcache_usage_percent"] or 0} for row in ours]
        assert_same_rows(case, name, ours, theirs)


def in_first_rows(events):
    """The reference leaves spans that overlap in one lane, where we give them rows named "LANE (2)" and so on."""
    return [{**event, "tid": re.sub(r" \(\d+\)$", "", event["tid"])} if "tid" in event else event for event in events]


def in_time_order(events, phases):
    return sorted((event for event in events if event["ph"] in phases), key=lambda e: (e["ts"], e["pid"], e["tid"]))


def test_trace_slices(case):
    assert in_time_order(in_first_rows(case.ours.trace()), "XI") == in_time_order(case.trace, "XI")


def test_trace_flows_pass_through_the_same_points(case):
    def points(events):
        return [(e["name"], e["cat"], e["ts"], e["pid"], e["tid"])
                for e in events if e["ph"] in "stf" and e["id"]]

    assert points(in_first_rows(case.ours.trace())) == points(case.trace)


def test_perfetto_loads_every_slice_and_arrow(case):
    assert len(load_trace(case.ours.directory / "chrome_tracing.json")) == len(case.ours.trace("tf"))


def test_trace_counters(case):
    ours = {event["ts"]: event for event in case.ours.trace("C")}
    theirs = {event["ts"]: event for event in case.trace if event["ph"] == "C"}
    for time, event in ours.items():
        was_known = theirs[time]["args"]["Device Block"] != 0
        assert event == (theirs[time] if was_known else {**theirs[time], "args": event["args"]})
    assert all(event["args"]["Device Block"] == 0 for time, event in theirs.items() if time not in ours)


def test_trace_process_and_thread_names(case):
    def metadata(events):
        return sorted(json.dumps(e, sort_keys=True)
                      for e in events if e["ph"] == "M" and e["name"] != "thread_sort_index")

    assert metadata(case.ours.trace()) == metadata(case.trace)


def test_trace_tables(case):
    ours = {name: case.ours.table(name) for name in TRACE_TABLES}
    theirs = {name: rows_of(case.database[name]) for name in TRACE_TABLES}
    theirs["flow"] = [row for row in theirs["flow"] if row["flow_id"]]
    assert sorted(ours["process"], key=str) == sorted(theirs["process"], key=str)
    for name in TRACE_TABLES:
        assert column(case.ours.query(f"PRAGMA table_info({name})"), "name") == case.database[name]["columns"]

    def comparable(tables, name):
        lanes = {row["track_id"]: (row["pid"], row["tid"], row["thread_name"]) for row in tables["thread"]}
        rows = [{**row, "id": None, "type": None, "track_id": lanes[row["track_id"]],
                 "args": json.loads(row.get("args", "{}"))} for row in tables[name]]
        return sorted(rows, key=lambda row: (row["track_id"], row["timestamp"]))

    for name in ("slice", "flow"):
        for our_row, their_row in zip(comparable(ours, name), comparable(theirs, name), strict=True):
            for time in {"timestamp", "end_time"} & set(their_row):
                assert abs(our_row.pop(time) - their_row.pop(time)) <= 300
            assert our_row == their_row
    assert [(row["name"], row["pid"], json.loads(row["args"])) for row in ours["counter"]] == [
        (event["name"], str(event["pid"]), event["args"]) for event in case.ours.trace("C")]


def test_the_same_pictures_are_drawn(case):
    plots = case.expected / "plots.json"
    names = set(json.loads(plots.read_text())) if plots.exists() else set()
    names |= {"ep_balance.png", "moe_analysis.png"} if case.name == "moe_mspti" else set()
    assert {name for name in case.ours.files() if name.endswith(".png")} == names
    assert all((case.ours.directory / name).read_bytes().startswith(b"\x89PNG") for name in names)
