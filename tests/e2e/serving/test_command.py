"""The flags of `hccl-diag serving`, its summary and its report."""

import json
import os
import resource
import sqlite3
import stat
from contextlib import closing

import pytest
from recordings import column, generate, instant, simple_request, snapshot, span, write_process


@pytest.fixture(scope="module")
def vllm(data_dir):
    return data_dir / "serving" / "vllm_single" / "input"


def test_a_format_is_the_same_whatever_else_is_written(parse, vllm):
    everything = parse(vllm)
    for name, suffix in (("csv", ".csv"), ("json", ".json"), ("db", ".db")):
        alone = parse(vllm, "--format", name)
        assert alone.files() == {file for file in everything.files() if file.endswith((suffix, ".html"))}
        for file in alone.files():
            assert (alone.directory / file).read_bytes() == (everything.directory / file).read_bytes()


def test_nulls_are_real_in_the_database(parse, vllm):
    assert parse(vllm).query("SELECT DISTINCT batch_type, dp_rank FROM batch WHERE name = 'modelRunnerExec'") == [
        {"batch_type": None, "dp_rank": None}]


def test_results_go_to_a_private_directory_named_output(hccl_diag, vllm, tmp_path):
    hccl_diag("serving", vllm, cwd=tmp_path, umask=0o022)
    modes = [stat.S_IMODE(os.stat(tmp_path / name).st_mode) for name in ("output", "output/profiler.db")]
    assert modes == [0o750, 0o640]


def test_a_second_run_replaces_our_files_and_tables_and_keeps_others(parse, vllm, tmp_path):
    output = parse(vllm).directory
    (output / "notes.txt").write_text("mine")
    with closing(sqlite3.connect(output / "profiler.db")) as database:
        database.executescript("CREATE TABLE bookmarks (at); INSERT INTO bookmarks VALUES (5)")
    write_process(tmp_path, simple_request("new"))
    results = parse(tmp_path, output=output)
    assert column(results.table("request"), "http_rid") == ["new"] and results.table("bookmarks") == [{"at": 5}]
    assert not results.query("SELECT 1 FROM sqlite_master WHERE name LIKE 'kvcache%'")
    assert (output / "notes.txt").read_text() == "mine"


def test_a_run_that_cannot_write_leaves_older_results_whole(parse, vllm):
    output = parse(vllm, "--format", "csv").directory
    before = snapshot(output)
    failed = parse(vllm, output=output, status=None,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    assert "Wrote" not in failed.stdout and snapshot(output) == before


def test_span_writes_only_span_tables(parse, vllm):
    assert parse(vllm, "--span").files() == {"span_info/forward.csv", "span_info/batchFrameworkProcessing.csv"}
    results = parse(vllm, "--span", "prepare input", "absent")
    assert len(results.files()) == 3 and '"absent"' in results.stderr and "prepare input" in results.stdout
    assert results.csv("span_info/prepare input")[0] == {
        "span_name": "prepare input", "start_datetime": "2026-01-01 10:00:03:019455",
        "end_datetime": "2026-01-01 10:00:03:020121", "during_time(ms)": 0.666, "hostname": "node-a", "pid": 4250}


@pytest.mark.parametrize("flags, time", [((), "2026-01-01 10:00:03"), (("--time-zone", "UTC"), "2026-01-01 02:00:03"),
                                         (("--time-zone", "-03:30"), "2025-12-31 22:30:03"),
                                         (("--time-zone", "local"), "2026-01-01 05:00:03")])
def test_one_time_zone_applies_everywhere(parse, vllm, flags, time):
    results = parse(vllm, *flags, env={**os.environ, "TZ": "XYZ-3"})
    dates = [results.csv("request")[0]["start_datetime"], results.table("req_latency")[0]["timestamp"],
             results.table("First_Token_Latency_curve")[0]["time"], results.trace("X")[0]["args"]["end_datetime"]]
    assert {date[:19] for date in dates} == {time}


@pytest.mark.parametrize("flags", [("--time-zone", "Mars/Olympus"), ("--format", "xml"), ("--moe-layers", "0")])
def test_a_bad_value_is_named(parse, vllm, flags):
    assert flags[1] in parse(vllm, *flags, status=2).stderr


def test_log_levels(parse, tmp_path):
    write_process(tmp_path, [span(0, 1, "D", "n", "{")])
    lines = [len(parse(tmp_path, "--log-level", level).stderr.splitlines()) for level in ("debug", "info", "critical")]
    assert lines == [2, 1, 0]


def test_the_summary_of_a_known_run(parse, tmp_path):
    """Request n arrives at second n, waits n ms, has its first token after 10 n ms, and three more 5 ms apart."""
    rows = []
    for n in range(11):
        rid, arrival = {"rid": f"r{n}"}, n * 1000
        rows += [instant(arrival, "Engine", "httpReq", rid), instant(arrival, "Schedule", "Enqueue", rid),
                 instant(arrival + n, "Schedule", "Dequeue", rid),
                 *(instant(arrival + 10 * n + 5 * token, "Engine", "detokenize", rid) for token in range(4)),
                 instant(arrival + 10 * n + 15, "Engine", "httpRes", {**rid, "replyTokenSize=": 4})]
    write_process(tmp_path, rows)
    summary = json.loads(parse(tmp_path, "--json").stdout)
    for key, expected in {"ttft_ms": [50, 90, 99], "tpot_ms": [5, 5, 5], "queue_wait_ms": [5, 9, 9.9]}.items():
        assert [summary[key][p] for p in ("p50", "p90", "p99")] == pytest.approx(expected, abs=1e-3)
    assert summary["output_tokens_per_second"]["mean"] == pytest.approx(44 / 10.115)
    assert [request["id"] for request in summary["slowest_requests"]][:2] == ["r10", "r9"]

    lines = [" ".join(line.split()) for line in parse(tmp_path).stdout.splitlines()]
    assert "Time to first token (TTFT) 50.0 ms 90.0 ms 99.0 ms 50.0 ms 100 ms 11" in lines
    assert any(line.startswith("Throughput") for line in lines)


def test_the_slowest_request_of_a_swapping_server_was_queued(parse, tmp_path):
    results = parse(generate(tmp_path, "mindie 30 --blocks 24 --rate 60 --max-output 40"), "--json")
    waits = {row["http_rid"]: row["queue_wait_time(ms)"] for row in results.csv("request")}
    slowest = json.loads(results.stdout)["slowest_requests"]
    assert max(slowest[0]["stages_ms"], key=slowest[0]["stages_ms"].get) == "queued"
    for request in slowest:
        assert sum(request["stages_ms"].values()) == pytest.approx(request["total_ms"])
        assert request["stages_ms"]["queued"] == pytest.approx(waits[request["id"]], rel=0.01)


def test_request_latency_has_a_row_for_each_hundredth_of_the_requests(parse, tmp_path):
    write_process(tmp_path, [row for n in range(205) for row in simple_request(f"r{n}", n)])
    times = [row["timestamp"][-6:] for row in parse(tmp_path).table("req_latency")]
    assert times == [f"{15 + n:03}000" for n in [*range(1, 205, 2), 204]]


def test_the_report_has_the_curves(parse, browser, vllm):
    page = browser(parse(vllm).directory / "report.html")
    charts = page.execute_script("return [...document.querySelectorAll('svg')].map(chart => chart.textContent)")
    for title in ("Where the slowest", "Time to first token", "End-to-end", "Prefill speed", "Decode speed",
                  "Throughput", "Batch size", "Requests in each queue", "KV cache usage"):
        assert any(title in chart for chart in charts), title
    assert page.execute_script("return document.querySelectorAll('#slowest tbody tr').length") == 10


def test_requests_that_never_finished_are_listed(parse, browser, tmp_path):
    write_process(tmp_path, simple_request("stuck")[:2] + simple_request("done", 100) + simple_request("late", 101)[:1])
    assert json.loads(parse(tmp_path, "--json").stdout)["unfinished_requests"] == [
        {"id": "stuck", "age_ms": 115, "last_event": "Enqueue", "silent_ms": 114},
        {"id": "late", "age_ms": 14, "last_event": "httpReq", "silent_ms": 14}]

    results = parse(tmp_path)
    warning = "2 requests had not finished when the recording ends, the oldest after 115 ms."
    assert warning in " ".join(results.stdout.split()) and "stuck" in results.stdout
    page = browser(results.directory / "report.html")
    assert page.find_element("css selector", ".verdict.warning").text.startswith(warning)
    assert [row.text for row in page.find_elements("css selector", "#unfinished tbody tr")] == [
        "stuck 115 ms Enqueue 114 ms", "late 14.0 ms httpReq 14.0 ms"]
