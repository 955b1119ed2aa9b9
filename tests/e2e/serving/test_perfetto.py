"""Perfetto loads every slice and every flow of chrome_tracing.json."""

import json

import pytest
from perfetto_rules import load_trace
from recordings import EPOCH_NS, column, instant, span, write_process


def arrow_names(results):
    return [(tail["name"], head["name"]) for tail, head in load_trace(results.directory / "chrome_tracing.json")]


def lanes(results):
    load_trace(results.directory / "chrome_tracing.json")
    return {event["name"]: event["tid"] for event in results.trace("XI")}


@pytest.mark.parametrize("rid", ["cmpl-1", "请求", "f" * 40, 7])
def test_a_request_has_a_flow_whatever_its_id(parse, tmp_path, rid):
    write_process(tmp_path, [span(0, 0.1, "Request", "httpReq", {"rid": rid}),
                             span(0.5, 0.6, "Request", "httpRes", {"rid": rid})])
    results = parse(tmp_path)
    assert arrow_names(results) == [("httpReq", "httpRes")]
    assert column(results.trace("sf"), "cat") == column(results.table("flow"), "flow_id") == [str(rid)] * 2


def test_a_flow_passes_through_its_own_slices_among_those_that_start_together(parse, tmp_path):
    write_process(tmp_path, [span(0, 9, "Request", "outer", {"rid": "a"}), span(0, 5, "Request", "inner", {"rid": "b"}),
                             span(1, 12, "Request", "crossing", {"rid": "a"}),
                             instant(20, "Request", "end of a", {"rid": "a"}),
                             instant(20, "Request", "end of b", {"rid": "b"})])
    assert arrow_names(parse(tmp_path)) == [("outer", "crossing"), ("crossing", "end of a"), ("inner", "end of b")]


def test_only_spans_that_do_not_nest_move_to_further_rows(parse, tmp_path):
    times = {"first": (0, 10), "nested": (1, 2), "crossing": (5, 15), "crossing both": (6, 20), "adjacent": (10, 30),
             "row reused": (16, 40), "short": (50, 51), "longer, from the same start": (50, 52)}
    write_process(tmp_path, [span(*time, "Request", name) for name, time in times.items()])
    results = parse(tmp_path)
    assert lanes(results) == {
        "first": "Request", "nested": "Request", "crossing": "Request (2)", "crossing both": "Request (3)",
        "adjacent": "Request", "row reused": "Request (2)", "short": "Request",
        "longer, from the same start": "Request (2)"}
    assert column(results.table("thread"), "tid") == ["Request"]


def test_adjacent_spans_stay_disjoint_when_their_starts_are_read_as_doubles(parse, tmp_path):
    write_process(tmp_path, [(EPOCH_NS + 1250 * n, EPOCH_NS + 1250 * (n + 1), "Execute", f"op {n}", "{}")
                             for n in range(100)])
    ends = {}
    for event in parse(tmp_path).trace("X"):
        start = int(event["ts"]) * 1000 if event["ts"] % 1 == 0 else round(event["ts"] * 1000)
        assert ends.get(event["tid"], 0) <= start
        ends[event["tid"]] = start + round(event["dur"] * 1000)
    assert "Execute(100)" in ends


def test_spans_are_not_nested_more_deeply_than_perfetto_allows(parse, tmp_path):
    write_process(tmp_path, [span(n, 1000 - n, "Request", f"level {n}") for n in range(300)])
    assert len(lanes(parse(tmp_path))) == 300


def test_the_flows_of_merged_traces_are_valid_and_stay_apart(parse, tmp_path):
    for rank in range(2):
        lane = {"pid": rank + 1, "tid": 1}
        flow = {"name": "launch", "cat": "HostToDevice", "id": str(2**64 - 2**32), **lane}
        (tmp_path / f"{rank}_ascend_pt").mkdir()
        (tmp_path / f"{rank}_ascend_pt" / "trace_view.json").write_text(json.dumps([
            {"name": f"call {rank}", "ph": "X", "ts": 1, "dur": 1, **lane}, {"ph": "s", "ts": 1, **flow},
            {"name": f"kernel {rank}", "ph": "X", "ts": 5, "dur": 1, **lane}, {"ph": "f", "bp": "e", "ts": 5, **flow}]))
    assert sorted(arrow_names(parse(tmp_path))) == [("call 0", "kernel 0"), ("call 1", "kernel 1")]
