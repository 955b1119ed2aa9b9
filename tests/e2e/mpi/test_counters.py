"""Host counters of real jobs."""

import json
import os

import pytest


def counters_of(hccl_diag, capture):
    return json.loads(hccl_diag("summary", capture, "--json").stdout)["counters"]


def trace_events(hccl_diag, capture):
    hccl_diag("trace", capture, "-o", capture / "trace.json")
    return json.loads((capture / "trace.json").read_text())["traceEvents"]


def test_each_thread_s_own_figures_are_sampled_by_default(mpirun, hccl_diag, tmp_path):
    mpirun.record(tmp_path, 2, mpirun.faulty_job, "--steps=50", "--fault=pages")
    punctual, faulting = counters_of(hccl_diag, tmp_path)
    assert faulting["threads"] == 1 and faulting["cpu_ms"] >= 80
    assert faulting["minor_faults"] > punctual["minor_faults"] + 1000
    assert any(event["ph"] == "C" and "page faults" in event["name"] for event in trace_events(hccl_diag, tmp_path))


def test_sampling_can_be_switched_off(mpirun, hccl_diag, tmp_path):
    mpirun.record(tmp_path, 2, mpirun.faulty_job, "--steps=50", record_options=["--counters", "none"])
    assert counters_of(hccl_diag, tmp_path) == []


def test_a_job_that_is_idle_is_not_sampled(mpirun, hccl_diag, tmp_path):
    mpirun.record(tmp_path, 1, mpirun.faulty_job, "--steps=1", "--work-us=1500000")
    samples = [event for event in trace_events(hccl_diag, tmp_path) if event["name"].endswith("time (%)")]
    assert 1 <= len(samples) <= 20
    assert counters_of(hccl_diag, tmp_path)[0]["blocked_ms"] > 1000


def test_groups_take_turns_under_a_budget(mpirun, hccl_diag, tmp_path):
    options = ["--counters", "task-clock:uD,{cpu-clock,faults}:u", "--counters", "{minor-faults,major-faults}:u",
               "--counters", "{faults,task-clock,cpu-clock}:u,cs:u", "--counter-slots", "3"]
    job = mpirun.record(tmp_path, 1, mpirun.faulty_job, "--steps=600", "--work=spin", record_options=options,
                        env={"HCCL_DIAG_COUNTER_PERIOD_MS": "10"})
    if "task-clock is unavailable" in job.output():
        pytest.skip("needs perf_event_open")
    (rank,) = counters_of(hccl_diag, tmp_path)
    events = {(event["group"], event["name"]): event for event in rank["events"]}
    pinned, flexible = events[1, "task-clock:u"], events[2, "cpu-clock:u"]

    assert pinned["coverage"] == 1 and pinned["value"] == pinned["raw"]
    assert 0.15 < flexible["coverage"] < 0.85
    assert flexible["coverage"] + events[3, "minor-faults:u"]["coverage"] <= 1
    assert flexible["raw"] < 0.9 * pinned["raw"] and flexible["value"] == pytest.approx(pinned["value"], rel=0.2)
    assert (events[4, "faults:u"]["status"], events[4, "faults:u"]["value"]) == ("not counted", None)
    assert (events[5, "cs:u"]["status"], events[5, "cs:u"]["value"]) == ("unavailable", None)
    assert "cs is unavailable on this host" in job.output() and "user mode" in events[5, "cs:u"]["remark"]
    assert "not counted" in hccl_diag("summary", tmp_path).stdout
    assert any("coverage)" in event["name"] for event in trace_events(hccl_diag, tmp_path))


@pytest.mark.parametrize("options, complaint", [
    (["--counters", "cyles"], 'did you mean "cycles"?'),
    (["--counters", "{cs,faults"], "closing brace"),
    (["--counters", "{cs,faults}", "--counter-slots", "1"], "needs 2 slots"),
    (["--counter-slots", "2"], "none are given"),
    (["--counters", "cs", "--counter-slots", "0"], "--counter-slots"),
])
def test_a_mistake_in_the_options_stops_record_before_the_job_runs(hccl_diag, tmp_path, options, complaint):
    done = hccl_diag("record", "-o", tmp_path, *options, "--", "echo", "ran", status=2)
    assert done.stdout == "" and complaint in done.stderr


def test_the_user_s_own_setting_holds_without_an_option(hccl_diag, tmp_path):
    env = {**os.environ, "HCCL_DIAG_COUNTERS": "none"}
    assert hccl_diag("record", "-o", tmp_path, "printenv", "HCCL_DIAG_COUNTERS", env=env).stdout == "none\n"


@pytest.mark.parametrize("fault, cause", [
    ("compete", "descheduled"), ("pages", "page-faulting"), ("spin", "more host work"), ("sleep", "blocked")])
def test_slow_gives_the_cause_of_a_real_delay(mpirun, hccl_diag, tmp_path, fault, cause):
    mpirun.record(tmp_path, 3, mpirun.faulty_job, f"--fault={fault}", "--steps=100", "--delay-ms=80")
    [culprit] = json.loads(hccl_diag("slow", tmp_path, "--json").stdout)["culprits"]
    assert (culprit["rank"], culprit["cause"]) == (1, cause), culprit
    assert set(culprit["extra"]) == {"cpu_ms", "run_queue_ms", "blocked_ms", "minor_faults", "major_faults"}
    assert cause in hccl_diag("slow", tmp_path).stdout


def test_without_samples_the_cause_is_unknown(mpirun, hccl_diag, tmp_path):
    mpirun.record(tmp_path, 2, mpirun.faulty_job, "--fault=sleep", "--steps=100", "--delay-ms=80",
                  record_options=["--counters", "none"])
    [culprit] = json.loads(hccl_diag("slow", tmp_path, "--json").stdout)["culprits"]
    assert (culprit["rank"], culprit["cause"], culprit["extra"]) == (1, "unknown", None)


def test_the_report_shows_the_cause_and_the_counters(mpirun, hccl_diag, browser, tmp_path):
    mpirun.record(tmp_path, 2, mpirun.faulty_job, "--fault=sleep", "--steps=100", "--delay-ms=80",
                  record_options=["--counters", "cs:u"])
    hccl_diag("report", tmp_path, "-o", tmp_path / "report.html")
    page = browser(tmp_path / "report.html")
    assert "Rank 1 was blocked" in page.find_element("tag name", "body").text
    assert len(page.find_elements("css selector", "#thread-usage tbody tr")) == 2
    assert "unavailable" in page.find_element("id", "counter-events").text
