"""Every kind of input, sound or not."""

import csv
import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from recordings import EPOCH_NS, column, generate, instant, simple_request, snapshot, span, write_process


def test_an_empty_directory_is_an_error_that_says_what_was_looked_for(parse, tmp_path):
    results = parse(tmp_path, status=2)
    for word in (str(tmp_path), "ms_service_*.db", "ascend_service_profiler_*.db", "PROF_*"):
        assert word in results.stderr
    assert not results.directory.exists()


def test_a_missing_directory_is_named(parse, tmp_path):
    assert f"{tmp_path}/gone: cannot read" in parse(tmp_path / "gone", status=2).stderr


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 100, lambda data: data[:len(data) // 2],
                                    lambda data: data[:-8192] + b"\xff" * 8192, lambda data: data[:-40],
                                    lambda data: b""], ids=["foreign", "cut", "overwritten", "end cut", "empty"])
def test_a_corrupt_file_is_named_and_the_rest_is_parsed(parse, tmp_path, damage):
    write_process(tmp_path, simple_request("sound"))
    bad = write_process(tmp_path, [row for number in range(200) for row in simple_request(f"lost{number}")], pid=200)
    bad.write_bytes(damage(bad.read_bytes()))
    results = parse(tmp_path, "--log-level", "error", status=2)
    assert str(bad) in results.stderr and bad.name in (results.directory / "report.html").read_text()
    assert column(results.csv("request"), "http_rid") == ["sound"]


def test_nothing_is_written_if_every_file_is_corrupt(parse, tmp_path):
    (tmp_path / "ms_service_a-1.db").write_bytes(b"x" * 5000)
    (tmp_path / "ascend_service_profiler_a-1.db").write_bytes(b"x" * 5000)
    results = parse(tmp_path, status=2)
    assert results.stderr.count("skipped it") == 2 and not results.directory.exists()


@pytest.mark.parametrize("copied", [(), ("", "-wal"), ("", "-wal", "-shm")], ids=["live", "copy", "copy with index"])
def test_rows_in_a_write_ahead_log_are_read_and_no_input_changes(parse, tmp_path, copied):
    path = write_process(tmp_path / "live", [])
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("PRAGMA journal_mode=WAL")
        writer.executemany("INSERT INTO slice (timestamp, end_time, cat, name, args, pid, tid) VALUES (?,?,?,?,?,1,1)",
                           simple_request("in-the-log"))
        writer.commit()
        directory = tmp_path / ("copy" if copied else "live")
        directory.mkdir(exist_ok=True)
        for suffix in copied:
            shutil.copy(f"{path}{suffix}", directory)
        before = snapshot(directory)
        assert column(parse(directory).csv("request"), "http_rid") == ["in-the-log"]
        assert snapshot(directory) == before


def test_a_running_recording_that_was_copied_without_its_log_is_named(parse, tmp_path):
    write_process(tmp_path / "copy", simple_request("a"))
    with closing(sqlite3.connect(tmp_path / "ms_service_b-1.db")) as writer:
        writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE Meta (name, value)")
        shutil.copy(tmp_path / "ms_service_b-1.db", tmp_path / "copy")
    (tmp_path / "copy" / "ascend_service_profiler_b-1.db").touch()
    results = parse(tmp_path / "copy", status=2)
    assert "ms_service_b-1.db: is empty" in results.stderr and "-wal" in results.stderr
    assert "ascend_service_profiler_b-1.db: is empty" in results.stderr and len(results.csv("request")) == 1


def test_copies_of_a_file_count_once_and_the_longest_is_kept(parse, tmp_path):
    for directory, count in (("early", 1), ("late", 2), ("late again", 2)):
        write_process(tmp_path / directory, (simple_request("a") + simple_request("b", 20))[:7 * count])
    write_process(tmp_path / "next recording", simple_request("c", 60_000))
    operators = generate(tmp_path / "operators", "mspti 1 --tp 1")
    alone = parse(operators).csv("ep_balance")
    shutil.copytree(operators, tmp_path / "operators again")
    results = parse(tmp_path)
    assert results.stderr.count("ignored as a copy of") == 3
    assert len(results.csv("forward")) == 3 and results.csv("ep_balance") == alone


def test_meta_values_that_python_wrote_as_json(parse, tmp_path):
    for pid, rank in enumerate(("3", 4, None)):
        write_process(tmp_path, simple_request("a", pid), pid=pid, dpRankId=json.dumps(rank))
    assert column(parse(tmp_path).csv("forward"), "dp_rank") == [3, 4, None]


def test_expert_counters_beyond_the_limit_cost_only_their_pictures(parse, tmp_path):
    ragged = {"expert_hot": [[1] * 2000] + [[]] * 2000, "rank": 0}
    write_process(tmp_path, simple_request("a") + [instant(0, "eplb_observe", "", ragged)])
    results = parse(tmp_path)
    assert "node: gets no expert pictures" in results.stderr and results.csv("request")


def test_paths_may_have_spaces_chinese_and_links(parse, tmp_path):
    write_process(tmp_path / "采集 data?#%", simple_request("a"))
    (tmp_path / "again").symlink_to(tmp_path)
    assert len(parse(tmp_path, output=tmp_path / "结果 out").csv("batch")) == 2


def test_bad_json_costs_an_event_its_attributes_only(parse, tmp_path):
    path = write_process(tmp_path, [span(0, 1, "D", "unescaped", '{"text": "a"b"}'), span(1, 2, "D", "list", "[1]"),
                                    span(2, 3, "D", "python", '{"loss": NaN, "step": 1, "step": 2}')])
    results = parse(tmp_path)
    assert f"{path}: the attributes of 2 events" in results.stderr
    unescaped, _, python = results.trace("X")
    assert "text" not in unescaped["args"] and (python["args"]["loss"], python["args"]["step"]) == (None, 2)


def test_whatever_python_writes_keeps_its_attributes(parse, tmp_path):
    attributes = {"hash": -2**127, "step": -5, "path": "a\udcff\\ud800\U0001f600\ud800", "rate": float("-inf")}
    write_process(tmp_path, [span(0, 1, "D", "python", attributes)])
    args = parse(tmp_path).trace("X")[0]["args"]
    assert [args[key] for key in attributes] == [str(-2**127), -5, "a\ufffd\\ud800\U0001f600\ufffd", None]


HOSTILE = ['=cmd|"/c calc"!A1', "+1+1", "-2+3", "@SUM(A1)", "'); DROP TABLE batch; --", 'a,"b"\nc\r\t\\', "ph",
           "</script><img src=x onerror=alert(1)>", "../../escape", "nul\0byte", "请求 \U0001f600", "it's"]


def hostile_recording(directory):
    rows = [span(0, 1, b"\xff\xfe", b"\xc3(", b'{"\xff": "\x80"}')]
    for number, text in enumerate(HOSTILE):
        time, every = number * 20, {"rid": text, text: text, "scope#dp": text, "rank": [text], "hitCache": text}
        rows += simple_request(text, time) + [
            span(time, time + 1, text, text, every), instant(time, "KVCache", text, {**every, "deviceBlock=": 1}),
            span(time, time + 1, "PullKVCache", "PullKVCache", every), instant(time, "KVCache", "CacheHitRate", every),
            instant(time, "Communication", "receiveReq", every),
            instant(time, "Coordinator", "RequestDispatch", {**every, "PrefillAddress": text})]
    rows.append(instant(0, "eplb_observe", "", {"expert_hot": [[1, 2]], "rank": 0}))
    return write_process(directory, rows, hostname="../=<b>host'", dpRankId="=1")


def test_any_bytes_leave_every_output_valid(parse, browser, tmp_path):
    hostile_recording(tmp_path / "in")
    results = parse(tmp_path / "in", output=tmp_path / "deep" / "out")
    assert {event["args"]["res_list"] for event in results.trace("I") if event["name"] == "httpReq"} == set(HOSTILE)
    assert results.query("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert set(column(results.table("request"), "http_rid")) == set(HOSTILE)
    assert column(results.table("batch"), "res_list")[::2] == [repr([{"rid": text, "iter": 0}]) for text in HOSTILE]
    assert all(json.loads(row["args"]) for row in results.table("slice"))
    for view in results.query("SELECT name FROM sqlite_master WHERE type = 'view'"):
        results.table(view["name"])
    assert len(results.table("Coordinator_curve")[0]) == 1 + len(HOSTILE)
    for path in results.directory.glob("*.csv"):
        with open(path, newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file, strict=True))
        assert len(set(map(len, rows))) == 1, path
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "@", "-2+"))], path
    assert list((tmp_path / "deep").iterdir()) == [results.directory]
    page = browser(results.directory / "report.html")
    assert page.execute_script("return document.querySelectorAll('img, b').length") == 0
    assert HOSTILE[7] in page.execute_script("return document.getElementById('slowest').textContent")


def test_attributes_of_any_type_and_times_of_any_size_are_survived(parse, tmp_path):
    rng = random.Random(1)
    values = [None, True, -1, 0, 1, 2.5, 1e308, -1e308, 2**63 - 1, -2**63, "", "a", "7", [], ["a", 1, None, [2]], {},
              [{"rid": "a", "iter": 2**63 - 1}, {"rid": "a", "iter_size": 2**62}, {"iter": 0}], [[1, "x"], [], 3],
              [{"rid": "b", "iter": 0, "type": 0, "num_scheduled_tokens": 2**63 - 1}], {"a": 1e308}, [[1e308, -1]]]
    names = ("httpReq httpRes BatchSchedule modelExec modelRunnerExec forward preprocess Enqueue Dequeue Queue Free "
             "Allocate KVCacheStatus specDecoding detokenize ReqState prefillRes decodeRes PullKVCache npu").split()
    keys = ("rid rid rid rid batchType batch_type status QueueSize= scope#queue deviceBlock= TotalBlocks= blocks 0+ "
            "replyTokenSize= expert_hot expert_routing rank usage= UsagePercent= spec_decode_accepted_by_req").split()
    times = [0, -2**63, 2**63 - 1, "text", None] + [EPOCH_NS + number * 999_983 for number in range(40)]
    for pid in range(3):
        write_process(tmp_path, [
            (rng.choice(times), rng.choice(times), rng.choice(["Schedule", "KVCache", "Request"]), rng.choice(names),
             json.dumps({key: rng.choice(values) for key in rng.sample(keys, 7)})) for _ in range(1500)], pid=pid)
    results = parse(tmp_path, "--json")
    assert json.loads(results.stdout)["events"] == 4500 and results.trace() and results.table("batch")


def write_prof_directory(directory, frequency):
    """A request arrives 1 ms into the collection, and a span from 2 to 5 ms, recorded in fragments, answers it."""
    def stamp(ms):
        return 7_000 + (ms * 1_000_000 + 500_000) // 10 if frequency else 2_000_000 + ms * 1_000_000

    (directory / "host" / "sqlite").mkdir(parents=True)
    (directory / "host" / "host_start.log").write_text("[Host]\nclock_monotonic_raw: 1500000\ncntvct: 7000\n")
    (directory / "host" / "start_info").write_text(
        json.dumps({"collectionTimeBegin": str(EPOCH_NS // 1000), "clockMonotonicRaw": "2000000"}))
    (directory / "host" / "info.json").write_text(json.dumps({"CPU": [{"Frequency": frequency}], "hostname": "old"}))
    arrival = (9, 9, "marker", stamp(1), 0, 1, "^name^:^httpReq^,^domain^:^Request^,^rid^:^a^,")
    with closing(sqlite3.connect(directory / "host" / "sqlite" / "msproftx.db")) as database, database:
        database.execute("CREATE TABLE MsprofTxEx (pid, tid, event_type, start_time, end_time, mark_id, message)")
        database.executemany("INSERT INTO MsprofTxEx VALUES (?,?,?,?,?,?,?)", [
            arrival, arrival, (9, 9, "start/end", stamp(2), stamp(5), 2, "ignored"),
            (9, 9, "marker", stamp(4), 0, 4, "span=2*id^:^a^,^replyTokenSize=^:3,"),
            (9, 9, "marker", stamp(3), 0, 3, "span=2*^name^:^httpRes^,^domain^:^Request^,^r")])
    return directory


@pytest.mark.parametrize("frequency", ["", "100.000000"])
def test_events_of_a_prof_directory(parse, tmp_path, frequency):
    write_prof_directory(tmp_path / "PROF_000001_a", frequency)
    results = parse(tmp_path)
    assert [(event["name"], event["ts"] - EPOCH_NS / 1000, event["dur"]) for event in results.trace("XI")] == [
        ("httpReq", 1000, 0), ("httpRes", 2000, 3000)]
    assert [(row["start_datetime"], row["reply_token_size"]) for row in results.csv("request")] == [
        ("2026-01-01 10:00:03:001000", 3)]


def test_a_prof_directory_without_its_clock_is_named(parse, tmp_path):
    (write_prof_directory(tmp_path / "PROF_1", "") / "host" / "start_info").unlink()
    assert "PROF_1: has no start_info" in parse(tmp_path, status=2).stderr


def test_a_prof_directory_that_was_not_exported_gets_advice(parse, tmp_path):
    (tmp_path / "PROF_1" / "host").mkdir(parents=True)
    assert f"msprof --export=on --output={tmp_path}/PROF_1" in parse(tmp_path, status=2).stderr


def test_exported_traces_are_merged_and_operator_tables_copied(parse, tmp_path):
    exported = write_prof_directory(tmp_path / "PROF_1", "") / "mindstudio_profiler_output"
    exported.mkdir()
    for name in ("op_summary_1.csv", "op_statistic_1.csv", "api_statistic_1.csv"):
        (exported / name).write_text(name)
    common = [{"name": "process_sort_index", "ph": "M", "pid": 5, "args": {"sort_index": 1}},
              {"name": "launch", "ph": "s", "id": 1, "cat": "HostToDevice", "pid": 5, "tid": 1, "ts": 1}]
    kernel = {"name": "MatMul", "ph": "X", "pid": 5, "tid": 1, "ts": "1767232803001000.123", "dur": 2.5,
              "args": {"n": 1}}
    (exported / "msprof_1.json").write_text(json.dumps(
        common + [{"name": "process_name", "ph": "M", "pid": 5, "args": {"name": "Ascend Hardware"}}, kernel]))
    (tmp_path / "w_ascend_pt").mkdir()
    (tmp_path / "w_ascend_pt" / "trace_view.json").write_text(json.dumps({"traceEvents": common}))

    for _ in range(2):
        results = parse(tmp_path, output=tmp_path / "out")
    assert results.stderr == ""
    assert {name for name in results.files() if "/" in name} == {"PROF_1/op_summary_1.csv", "PROF_1/op_statistic_1.csv"}
    trace = results.trace()
    assert [{**trace[at], "id": 1} for at in (0, -3)] == [common[1]] * 2 and trace[-1] == kernel
    assert trace[0]["id"] != trace[-3]["id"]
    assert column(results.query("SELECT flow_id FROM flow WHERE name = 'launch'"), "flow_id") == ["1_1", "1_0"]
    assert [event["pid"] for event in trace if event["name"] == "process_sort_index"] == [9]
    assert results.query("SELECT timestamp, duration, process_name FROM slice JOIN thread USING (track_id) "
                         "JOIN process USING (pid) WHERE name = 'MatMul'") == [
        {"timestamp": 1767232803001000123, "duration": 2500, "process_name": "Ascend Hardware"}]

    before = snapshot(tmp_path / "PROF_1")
    parse(tmp_path, output=tmp_path)
    assert before.items() <= snapshot(tmp_path / "PROF_1").items()
    (exported / "msprof_1.json").write_text("[{")
    assert "msprof_1.json" in parse(tmp_path, status=2).stderr


def test_a_trace_that_is_cut_short_is_named_and_merged_up_to_the_cut(parse, tmp_path):
    (tmp_path / "w_ascend_pt").mkdir()
    events = [{"name": "op", "ph": "X", "pid": 5, "tid": 1, "ts": time, "dur": 1} for time in range(3)]
    (tmp_path / "w_ascend_pt" / "trace_view.json").write_text(json.dumps(events)[:-9])
    results = parse(tmp_path, status=2)
    assert "trace_view.json" in results.stderr and results.trace() == events[:2]


def test_workers_use_the_links_of_their_own_scheduler(parse, tmp_path):
    for pid, client_id in ((100, "first"), (200, "second")):
        write_process(tmp_path, [instant(0, "Request", "Link", {"from": client_id, "to": 0})] + simple_request(0)[:5],
                      pid=pid)
        write_process(tmp_path, [span(5, 6, "Execute", "forward", {"rid": ["00"]})], pid=pid + 1, ppid=pid)
    forwards = {e["pid"]: e["args"]["res_list"] for e in parse(tmp_path).trace("X") if e["name"] == "forward"}
    assert forwards == {101: ["first"], 201: ["second"]}


def test_a_decode_node_that_counts_steps_from_zero(parse, tmp_path):
    write_process(tmp_path, [span(time, time + 1, "Schedule", "BatchSchedule", {"rid": [{"rid": "a", "iter": step}]})
                             for time, step in ((0, 0), (2, 0), (4, 1))] + [instant(9, "PDSplit", "decodeRes")])
    results = parse(tmp_path)
    assert column(results.csv("batch"), "batch_type") == ["Other", "Decode", "Decode"]
    assert [(row["batch_id"], row["iter"]) for row in results.table("batch_req")] == [(1, 0), (2, 1)]


def test_steps_recorded_by_size_are_summed(parse, tmp_path):
    write_process(tmp_path, [span(time, time + 1, "Schedule", "BatchSchedule", {"rid": [{"rid": "a", "iter_size": 2}]})
                             for time in range(3)])
    assert column(parse(tmp_path).table("batch_req"), "iter") == [0, 2, 4]


def test_speculative_decoding(parse, tmp_path):
    drafts = [{"rid": "a-1f", "iter": 1, "num_spec_output_tokens": 2},
              {"rid": "b", "iter": 3, "num_scheduled_tokens": 1}]
    write_process(tmp_path, [
        instant(0, "Engine", "httpReq", {"rid": "a"}),
        span(1, 2, "Execute", "modelExec", {"rid": [{"rid": "a-1f", "iter": 0}, {"rid": "b", "iter": 2}]}),
        span(3, 4, "Execute", "specDecoding", {"rid": drafts}),
        span(5, 6, "Execute", "modelRunnerExec", {"spec_decode_accepted_by_req": {"a-1f": 2, "b": 0}})])
    results = parse(tmp_path)
    row = results.csv("batch")[1]
    assert (row["prefill_batch_size"], row["accepted_ratio"]) == (1, 0.6667)
    assert row["accepted_ratio_per_pos"] == "[0.5, 1.0]"
    assert [(row["rid"], row["spec_tokens"], row["accepted_tokens"], row["accepted_ratio"])
            for row in results.csv("spec_decode")] == [("a", 2, 2, 1), ("b", 1, 0, 0)]


def test_a_simulation_is_drawn_on_its_logical_clock(parse, tmp_path):
    logical = {"logical_start_time=": 10, "logical_end_time=": 25.5, "logical_pid=": 3}
    write_process(tmp_path, [span(0, 1, "D", "step", logical)], service_type="liuren_simulation")
    [event] = parse(tmp_path).trace("X")
    assert (event["ts"], event["dur"], event["pid"], event["args"]["start_datetime"][:4]) == (10, 15.5, 3, "2026")


def test_operator_ranks_with_equal_pids_are_told_apart_by_host(parse, tmp_path):
    path = next(generate(tmp_path, "mspti 1 --tp 1").rglob("*.db"))
    shutil.copy(path, path.with_name("ascend_service_profiler_node-b-5200.db"))
    results = parse(tmp_path)
    assert list(results.csv("ep_balance")[0]) == ["node-a-5200", "node-b-5200", "layer"]
    assert len(results.table("process")) == 2
