"""libms_service_profiler.so, driven from Python in a process of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from recordings import column, query

PRELUDE = "import json, os, signal, threading, time\nfrom profiler_client import *\n"


class Job:
    def __init__(self, build_dir, directory):
        self.directory, self.config, self.profiles = directory, directory / "config.json", directory / "profiles"
        self.environment = {**os.environ, "LD_LIBRARY_PATH": str(build_dir / "lib"), "HOME": str(directory),
                            "PYTHONPATH": str(Path(__file__).parent), "SERVICE_PROF_CONFIG_PATH": str(self.config)}

    def configure(self, **settings):
        self.config.write_text(json.dumps({"enable": 1, "prof_dir": str(self.profiles), **settings}))
        return self

    def run(self, script, status=0, **environment):
        done = subprocess.run([sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(script)], text=True,
                              env={**self.environment, **environment}, cwd=self.directory, capture_output=True,
                              timeout=120)
        assert done.returncode == status, done.stderr
        return done

    def files(self):
        return sorted(self.profiles.rglob("*.db"))

    def rows(self, table="slice"):
        return [row for path in self.files() for row in query(path, f"SELECT * FROM {table}")]

    def names(self):
        return column(self.rows(), "name")

    def lost(self):
        return sum(int(row["value"]) for row in self.rows("Meta") if row["name"] == "lost_events")


@pytest.fixture
def job(build_dir, tmp_path):
    return Job(build_dir, tmp_path)


def test_a_server_with_a_forked_worker_is_recorded_and_parsed(job, parse):
    done = job.configure().run("""
        import multiprocessing
        def work(connection):
            lib.AddMetaInfo(b"dpRankId", b"3")
            for ids in iter(connection.recv, None):
                with span("Execute", "forward", {"rid": ids}):
                    time.sleep(0.01)
                connection.send("done")
            lib.StopServerProfiler()
        event("Engine", "httpReq", {"rid": "cmpl-1"})
        ours, theirs = multiprocessing.Pipe()
        worker = multiprocessing.get_context("fork").Process(target=work, args=[theirs])
        worker.start()
        for step in range(3):
            entries = {"rid": [{"rid": "cmpl-1-0a1b2c3d", "iter": step, "num_scheduled_tokens": 1 if step else 9}]}
            with span("Schedule", "batchFrameworkProcessing", entries):
                pass
            with span("Execute", "modelExec", entries):
                ours.send(["cmpl-1-0a1b2c3d"])
                ours.recv()
            event("Engine", "detokenize", {"rid": ["cmpl-1-0a1b2c3d"]})
        event("Engine", "httpRes", {"rid": "cmpl-1-0a1b2c3d", "recvTokenSize=": 9, "replyTokenSize=": 3})
        ours.send(None)
        worker.join()
        print(os.getpid(), worker.pid)""")
    server, worker = map(int, done.stdout.split())
    assert done.stderr == "" and len({path.parent for path in job.files()}) == 1
    for path in job.files():
        assert re.fullmatch(rf"\d{{4}}-\d{{4}}/Trace_Service/ms_service_[\w.-]+-({server}|{worker})\.db",
                            str(path.relative_to(job.profiles)))
        assert path.stat().st_mode & 0o027 == path.parent.stat().st_mode & 0o027 == 0
    assert {(row["pid"], row["tid"]) for row in job.rows()} == {(server, server), (worker, worker)}
    assert {"name": "ppid", "value": str(server), "slice": ""} in job.rows("Meta")

    results = parse(job.profiles)
    [request] = results.csv("request")
    assert (request["http_rid"], request["reply_token_size"]) == ("cmpl-1", 3)
    assert 10 <= request["first_token_latency(ms)"] <= request["execution_time(ms)"] - 19
    assert [(row["batch_type"], row["dp_rank"]) for row in results.csv("forward")] == [
        ("Prefill", 3), ("Decode", 3), ("Decode", 3)]


def test_bytes_that_are_not_utf8_are_stored_as_replacement_characters(job):
    job.configure().run(r"""
        lib.AddMetaInfo(b"key\xff", b"value\xff")
        lib.MarkEventEx(b"name\xff", b"domain\xff", b'{"a": "\xff"}')""")
    assert [(row["name"], row["cat"], row["args"]) for row in job.rows()] == [
        ("name\ufffd", "domain\ufffd", '{"a": "\ufffd"}')]
    assert {"name": "key\ufffd", "value": "value\ufffd", "slice": ""} in job.rows("Meta")


def test_the_older_calls_write_the_table_that_both_parsers_then_read(job, parse):
    job.configure().run("""
        handle = lib.StartSpan()
        lib.MarkEvent(b"^name^:^httpReq^,^domain^:^Request^,^rid^:1,")
        lib.MarkEvent(None)
        time.sleep(0.002)
        lib.MarkSpanAttr(b"^name^:^httpRes^,^domain^:^Request^,^rid^:1,^replyTokenSize=^:2,", handle)""")
    assert [(row["flag"], row["markId"]) for row in job.rows("Mstx")] == [(1, 0), (2, 1)]
    assert list(job.rows("Meta")[0]) == ["name", "value"]
    assert column(parse(job.profiles).csv("request"), "reply_token_size") == [2]


def test_a_span_may_outlive_others_and_end_on_another_thread(job):
    done = job.configure().run("""
        before = time.time_ns()
        handle = lib.StartSpanWithName(b"long")
        print(before, time.time_ns())
        for _ in range(200):
            with span("D", "short"):
                pass
        ender = threading.Thread(target=lib.SpanEndEx, args=(b"long", None, None, handle))
        ender.start()
        ender.join()""")
    before, after = map(int, done.stdout.split())
    row = job.rows()[-1]
    assert before <= row["timestamp"] <= after and row["tid"] == row["track_id"] != row["pid"]
    assert (row["name"], row["cat"], row["args"]) == ("long", "", "")
    assert row["duration"] == row["end_time"] - row["timestamp"]


def test_the_switch_is_live_and_other_keys_count_at_the_next_start(job):
    job.configure(enable=0).run("""
        calls = []
        start, stop = Callback(lambda: calls.append("start")), Callback(lambda: calls.append("stop"))
        lib.RegisterProfilerStartCallback(start)
        lib.RegisterProfilerStopCallback(stop)
        lib.AddMetaInfo(b"model", b"qwen")
        lib.MarkEventEx(b"off", b"A", b"{}")
        switch(True, domain=" A; B ", profiler_level="error")
        wait_until(lambda: calls == ["start"])
        configure(domain="C", profiler_level=40, metric_enable=1)
        metric = Callback(lambda: calls.append("metric"))
        lib.RegisterProfilerStartMetricCallback(metric)
        wait_until(lambda: "metric" in calls)
        for domain, name, level in ("A", "first", 10), ("A", "too detailed", 20), ("C", "filtered", 10):
            event(domain, name, level=level)
        switch(False)
        switch(True, prof_dir="profiles/second")
        event("C", "second", level=40)
        wait_until(lambda: len(calls) == 4)
        lib.RegisterProfilerStartCallback(start)
        assert calls == ["start", "metric", "stop", "start", "start"], calls""")
    assert job.names() == ["first", "second"]
    assert column(job.rows("Meta"), "value").count("qwen") == 2


def test_start_and_stop_need_no_file_and_stop_completes_the_database(job):
    job.run("""
        assert not lib.IsEnable(0) and len(os.listdir("/proc/self/task")) == 1
        for count in 1, 2:
            lib.StartServerProfiler()
            event("D", "the event")
            lib.StopServerProfiler()
            assert not lib.IsEnable(0)
            paths = list(Path(".ms_server_profiler").rglob("ms_service*"))
            assert {path.suffix for path in paths} == {".db"}
            assert sum(path.read_bytes().count(b"the event") for path in paths) == count
        """, SERVICE_PROF_CONFIG_PATH="")


def test_a_missing_file_is_created_with_the_defaults(job):
    assert job.run("assert not lib.IsEnable(0)").stderr == ""
    assert json.loads(job.config.read_text()) == {
        "enable": 0, "prof_dir": f"{job.directory}/.ms_server_profiler/", "profiler_level": "INFO", "acl_task_time": 0,
        "acl_prof_task_time_level": "L0", "timelimit": 0, "domain": ""}


def test_the_time_limit_switches_the_file_off(job):
    job.configure(timelimit=1).run("""
        started = time.monotonic()
        assert lib.IsEnable(INFO)
        wait_until(lambda: not lib.IsEnable(INFO))
        assert time.monotonic() - started >= 1 and json.loads(config_path().read_text())["enable"] == 0
        switch(True, timelimit=0)
        event("D", "again")""")
    assert job.names() == ["again"]


@pytest.mark.parametrize("steps, recorded", [(3, ["10", "11", "12"]), (0, []), (-1, ["10", "11", "12", "13", "14"])])
def test_the_step_limit_is_exact(job, steps, recorded):
    job.configure(enable=0, profiler_step_num=steps).run(f"""
        lib.SetProfilerCurrentStep(10)
        configure(enable=1)
        lib.StartServerProfiler()
        for step in range(10, 15):
            event("D", str(lib.GetProfilerCurrentStep()))
            lib.SetProfilerCurrentStep(step + 1)
        wait_until(lambda: json.loads(config_path().read_text())["enable"] == {int(steps == -1)})""")
    assert job.names() == recorded


def test_each_setting_that_needs_ascends_collectors_gets_one_warning(job):
    done = job.configure(acl_task_time=2, npu_memory_usage_freq=5, host_system_usage_freq=-1).run("""
        for on in True, False, True:
            switch(on)
        event("D", "recorded")""")
    assert [re.search('"(.*)" needs Ascend', line)[1] for line in done.stderr.splitlines()] == [
        "acl_task_time", "npu_memory_usage_freq"]
    assert job.names() == ["recorded"]


def test_settings_are_passed_on_and_tracing_is_off(job):
    done = job.configure(acl_task_time=3, acl_prof_task_time_level="L1;10", torch_prof_stack=True,
                         torch_prof_step_num=4, aclprofAicoreMetrics="ACL_AICORE_MEMORY_UB", domain="A").run("""
        assert (lib.GetAclTaskTimeLevel(), lib.GetAclProfAicoreMetrics(), lib.GetTorchProfStepNum()) == (b"L1", 5, 4)
        assert lib.GetTorchProfilerEnable() and lib.GetTorchProfStack() and not lib.GetTorchProfModules()
        assert lib.GetEnableDomainFilter() and not lib.IsValidDomain(None)
        assert not lib.IsTraceEnable() and lib.NewSpanData(b"span") is None
        print(lib.GetProfPath().decode(), end="")""", MS_TRACE_ENABLE="1", PROF_LOG_LEVEL="ERROR")
    assert done.stdout == f"{job.files()[0].parent.parent}/" and done.stderr == ""


def test_a_broken_file_is_named_once_and_changes_nothing(job):
    done = job.configure().run("""
        assert lib.IsEnable(INFO)
        config_path().write_text('{"enable": 0')
        for _ in range(3):
            lib.StartServerProfiler()
        event("D", "still on")""")
    assert done.stderr == f"hccl-diag: {job.config}: the JSON is cut short; recording stays as it was\n"
    assert job.names() == ["still on"]


def test_a_directory_that_cannot_be_made_leaves_the_job_running(job):
    job.profiles.write_text("in the way")
    done = job.configure().run("assert not lib.IsEnable(0)")
    assert done.stderr.count("cannot create") == 1


FLOOD = """
    def flood(thread):
        for number in range(5000):
            lib.MarkEventEx(b"%d" % thread, b"D", b'{"number": %d, "padding": "%s"}' % (number, b"x" * 300))
    threads = [threading.Thread(target=flood, args=[thread]) for thread in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
"""


def test_each_threads_events_arrive_whole_and_in_order(job):
    job.configure().run(FLOOD, HCCL_DIAG_ON_FULL="block", HCCL_DIAG_LANE_CAPACITY="64")
    rows = job.rows()
    for thread in "0123":
        assert [json.loads(row["args"])["number"] for row in rows if row["name"] == thread] == list(range(5000))


def test_what_a_full_lane_drops_is_counted_and_shown(job, parse):
    done = job.configure().run(FLOOD, HCCL_DIAG_ON_FULL="drop", HCCL_DIAG_LANE_CAPACITY="16")
    assert 0 < job.lost() == 20_000 - len(job.rows())
    assert f"lost {job.lost()} events" in done.stderr
    results = parse(job.profiles)
    for text in (results.stdout, results.stderr, (results.directory / "report.html").read_text()):
        assert f"recorder lost {job.lost():,} events" in text


def test_a_large_event_is_kept_and_one_beyond_the_lane_is_counted(job):
    job.configure().run("""
        for size in 3_000_000, 5_000_000:
            event("D", "large", {"text": "x" * size})""")
    assert [len(row["args"]) // 1000 for row in job.rows()] == [3000] and job.lost() == 1


def test_a_full_disk_loses_events_but_not_the_job(job):
    done = job.configure().run("""
    import resource
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))""" + FLOOD, HCCL_DIAG_ON_FULL="block")
    assert done.stderr.count("are being lost") == 1
    assert int(re.search(r"lost (\d+) events", done.stderr)[1]) == 20_000 - len(job.rows())


def test_a_killed_process_leaves_what_it_had_recorded(job, parse):
    job.configure().run("""
        event("D", "before the kill")
        def is_committed(path):
            return b"before the kill" in path.read_bytes()
        wait_until(lambda: any(map(is_committed, Path("profiles").rglob("*-wal"))))
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)""", status=-9)
    assert column(parse(job.profiles).trace("I"), "name") == ["before the kill"]


def test_a_python_job_may_exit_in_the_midst_of_a_callback(job):
    job.configure().run("""
        entered = threading.Event()
        def never_done():
            entered.set()
            while True:
                time.sleep(0.001)
        stop = Callback(never_done)
        lib.RegisterProfilerStopCallback(stop)
        event("D", "kept")
        lib.StopServerProfiler()
        entered.wait()
        class SlowShutdown:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        threading.slow_shutdown = SlowShutdown()""")
    assert job.names() == ["kept"]


def test_no_callback_runs_once_python_has_shut_down(job):
    job.configure().run("""
        stop = Callback(lambda: None)
        lib.RegisterProfilerStopCallback(stop)
        event("D", "kept")
        # The controller answers the second order only after it has announced the first.
        for _ in range(2):
            ctypes.pythonapi.Py_AtExit(lib.StopServerProfiler)""")
    assert job.names() == ["kept"]


def test_forks_in_the_midst_of_recording_record_on_their_own(job):
    job.configure().run("""
        for child in range(10):
            for _ in range(300):
                event("D", "parent")
            if os.fork() == 0:
                event("D", "child")
                raise SystemExit
        assert all(os.wait()[1] == 0 for _ in range(10))""")
    assert sorted(column(query(path, "SELECT DISTINCT name FROM slice"), "name") for path in job.files()) == (
        [["child"]] * 10 + [["parent"]])
    assert len(job.rows()) == 3010


def test_callers_never_touch_the_disk(job):
    job.configure().run("""
        def file_calls():
            counts = dict(line.split(": ") for line in Path("/proc/thread-self/io").read_text().splitlines())
            return int(counts["syscr"]), int(counts["wchar"])
        first, second = file_calls(), file_calls()
        for _ in range(3000):
            event("D", "event", {"padding": "x" * 500})
        lib.StopServerProfiler()
        third = file_calls()
        # Waking a thread writes 8 bytes to an event descriptor.
        assert third[0] - second[0] == second[0] - first[0] and third[1] - second[1] < 4096, (first, second, third)""")
    assert len(job.rows()) == 3000


@pytest.mark.skipif(not shutil.which("nm"), reason="needs nm")
def test_only_the_interface_is_exported(build_dir):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", build_dir / "lib" / "libms_service_profiler.so"])
    assert sorted(line.split()[-1] for line in listing.decode().splitlines()) == sorted("""
        IsEnable IsValidDomain StartSpan StartSpanWithName SpanEndEx MarkEventEx MarkSpanAttr MarkEvent EndSpan
        AddMetaInfo StartServerProfiler StopServerProfiler RegisterProfilerStartCallback RegisterProfilerStopCallback
        RegisterProfilerStartMetricCallback RegisterProfilerStopMetricCallback SetProfilerCurrentStep
        GetProfilerCurrentStep GetProfPath GetAclTaskTimeLevel GetAclProfAicoreMetrics GetTorchProfStepNum
        GetTorchProfStack GetTorchProfModules GetTorchProfilerEnable GetEnableDomainFilter GetValidDomain IsTraceEnable
        ResAddAttr NewSpanData SpanActivate SpanFillCtxData SpanAddAttribute SpanSetStatus SpanEndAndFree ParseHttpCtx
        """.split())
