"""Where a step's time went, in `summary`, `trace`, `diff` and the exports."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

import ascend_profiles
import pytest
from profiler_traces import event, write_job, write_pipeline, write_trace

ASCEND_COLUMNS = {"compute_ms": "Computing", "exposed_communication_ms": "Communication(Not Overlapped)",
                  "overlap_ms": "Overlapped", "communication_ms": "Communication", "idle_ms": "Free"}


@pytest.fixture
def summary(hccl_diag):
    return lambda *args: json.loads(hccl_diag("summary", *args, "--json").stdout)


def pick(figures, *keys):
    return [figures[f"{key}_ms"] for key in keys]


def test_each_part_of_a_step_is_what_the_job_was_given(summary, tmp_path):
    result = summary(write_job(tmp_path, slow_forward={2: 3000}))
    keys = "length", "compute", "overlap", "exposed_wait", "exposed_transfer", "copy", "idle"
    assert pick(result["ranks"][0]["steps"][5], *keys) == pytest.approx([10, 3, 2, 1, 2.5, 0.1, 3.4], abs=0.05)
    assert pick(result["ranks"][2]["steps"][5], *keys) == pytest.approx([10, 6, 2, 0, 0.5, 0.1, 3.4], abs=0.05)
    assert result["steps"][5]["compute_ms"] == pytest.approx(3.75)
    assert [(kernel["name"], kernel["count"], kernel["time_ms"]) for kernel in result["kernels"]] == [
        ("backward", 48, 96), ("forward", 48, 84)]
    gap = result["idle_gaps"][0]
    assert (gap["length_ms"], gap["host_activity"], gap["launched_late"]) == (3.4, "load_batch", True)


def test_work_belongs_to_the_step_that_launched_it(summary, tmp_path):
    events = []
    for step in range(3):
        events += [event("user_annotation", f"ProfilerStep#{step}", 1, 100 + 10 * step, 10),
                   event("cuda_runtime", "cudaLaunchKernel", 1, 101 + 10 * step, 1, correlation=step),
                   event("kernel", "late", 7, 5000 * (step + 1), 1000 * (step + 1), correlation=step)]
    (rank,) = summary(write_trace(tmp_path / "trace.json", 0, 1, events))["ranks"]
    assert [(step["step"], step["compute_ms"]) for step in rank["steps"]] == [(0, 1), (1, 2), (2, 3)]


def test_each_stage_of_a_pipeline_has_its_bubble(hccl_diag, summary, tmp_path):
    stages = summary(write_pipeline(tmp_path))["stages"]
    assert [stage["ranks"] for stage in stages] == [[0, 1], [2, 3], [4, 5]]
    assert [stage["bubble_ms"] for stage in stages] == pytest.approx([0.04, 4.08, 8.08])
    assert "Pipeline bubbles" in hccl_diag("summary", tmp_path).stdout
    assert summary(tmp_path, "--ranks", "2-5")["stages"] == []


def test_a_recording_has_its_communication_and_no_compute(summary, generate_job, tmp_path):
    generate_job(tmp_path, "--steps", 3)
    rank = summary(tmp_path)["ranks"][0]
    assert pick(rank, "compute", "overlap", "idle") == [None] * 3
    assert 0 < rank["communication_ms"] <= rank["length_ms"]


def test_slow_names_the_kernel_that_is_slower_on_the_culprit(hccl_diag, tmp_path):
    job = write_job(tmp_path, slow_forward={2: 3000})
    (culprit,) = json.loads(hccl_diag("slow", job, "--json").stdout)["culprits"]
    assert culprit["kernels"] == [{"name": "forward", "count": 12, "mean_ms": 4, "peers_mean_ms": 1, "extra_ms": 36}]
    assert "forward takes 4.00 ms against 1.00 ms" in hccl_diag("slow", job).stdout


def test_diff_compares_the_mean_step_of_two_runs(hccl_diag, tmp_path):
    runs = write_job(tmp_path / "a", steps=20), write_job(tmp_path / "b", slow_forward={2: 3000})
    result = json.loads(hccl_diag("diff", *runs, "--json", status=1).stdout)
    assert [pick(result[side]["breakdown"], "compute", "exposed_wait") for side in ("before", "after")] == [
        [3, 0], pytest.approx([3.75, 0.75], abs=0.05)]
    assert "Where the time went, on the mean rank in the mean step" in hccl_diag("diff", *runs, status=1).stdout


def test_summary_and_slow_give_the_same_waiting_time(hccl_diag, summary, tmp_path):
    job = ascend_profiles.write_job(tmp_path)
    waits = [rank["wait_ms"] for rank in json.loads(hccl_diag("slow", job, "--json").stdout)["ranks"]]
    assert [rank["wait_ms"] for rank in summary(job)["ranks"]] == pytest.approx(waits, abs=0.001) and waits[0] > 5


def test_the_exports_have_the_figures_of_the_summary(hccl_diag, summary, tmp_path):
    job = write_job(tmp_path / "job", slow_forward={2: 3000})
    rank = summary(job)["ranks"][1]
    hccl_diag("export", job, "--format", "csv", "-o", tmp_path / "csv")
    rows = [row for row in csv.DictReader((tmp_path / "csv" / "breakdown.csv").read_text().splitlines())
            if row["rank"] == "1"]
    for row, figures in zip(rows, [rank, *rank["steps"]], strict=True):
        assert row.pop("step") == str(figures.get("step", ""))
        assert all(int(value) / 1e6 == figures[key[:-2] + "ms"] for key, value in row.items() if key.endswith("_ns"))
    hccl_diag("export", job, "--format", "sqlite", "-o", tmp_path / "job.db")
    with closing(sqlite3.connect(tmp_path / "job.db")) as database:
        assert database.execute("SELECT rank, time_ns FROM kernels WHERE name = 'forward' AND longest_ns > 1e6"
                                ).fetchall() == [(2, 48_000_000)]
        assert database.execute("SELECT DISTINCT host_activity FROM idle_gaps").fetchall() == [("load_batch",)]


def test_the_trace_has_kernels_and_calls_on_their_streams(hccl_diag, tmp_path):
    events = json.loads(hccl_diag("trace", write_job(tmp_path, ranks=1, steps=1), "-o", "-").stdout)["traceEvents"]
    lanes = {one["tid"]: one["args"]["name"] for one in events if one["name"] == "thread_name"}
    slices = {one["name"]: (lanes[one["tid"]], one["ts"], one["dur"]) for one in events if one["ph"] == "X"}
    assert slices["backward"] == ("Stream 7", 3100, 2000)
    assert slices["AllReduce"] == ("Stream 20", 3100, 2500)
    assert slices["load_batch"] == ("Thread 1", 0, 1000)


@pytest.mark.parametrize("name, headings", [
    ("kernel_details.csv", "Name,Accelerator Core,Start Time(us),Duration(us)"),
    ("op_summary_20250615150700.csv", "Op Name,Task Type,Task Start Time(us),Task Duration(us)")])
def test_a_table_of_kernels_serves_where_there_is_no_timeline(summary, tmp_path, name, headings):
    ascend_profiles.write_job(tmp_path, ranks=1, ops=1, late_ranks=(0,))
    assert summary(tmp_path)["ranks"][0]["compute_ms"] is None
    start = ascend_profiles.EPOCH_US
    (tmp_path / "rank0_ascend_pt" / "ASCEND_PROFILER_OUTPUT" / name).write_text(
        f'{headings}\nMatMul,AI_CORE,"{start}.000\t",1500\nhcom_allReduce__612_0_1,HCCL,{start + 1000},2000\n')
    assert pick(summary(tmp_path)["ranks"][0], "compute", "overlap", "exposed_communication") == [1.5, 0.5, 1.5]


def stored_step_times(output):
    if (output / "analysis.db").exists():
        with closing(sqlite3.connect(output / "analysis.db")) as database:
            row = database.execute("SELECT computing, communication_not_overlapped, overlapped, communication, free "
                                   "FROM StepTraceTime").fetchone()
        (output / "analysis.db").unlink()
        return row
    (row,) = csv.DictReader((output / "step_trace_time.csv").read_text().splitlines())
    (output / "step_trace_time.csv").unlink()
    return [float(row[column]) for column in ASCEND_COLUMNS.values()]


@pytest.mark.parametrize("sample", ["ddp-text-level0", "ddp-text-level1", "ddp-db-level0", "ddp-db-level1"])
def test_real_profiles_give_ascends_own_figures_without_the_file_that_holds_them(summary, shared_dir, tmp_path, sample):
    for path in (shared_dir / "samples" / "ascend" / sample).rglob("*.*"):
        copy = tmp_path / path.relative_to(shared_dir / "samples" / "ascend" / sample)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    expected = [stored_step_times(output) for output in sorted(tmp_path.glob("*/ASCEND_PROFILER_OUTPUT"))]
    result = summary(tmp_path)
    for rank, stored in zip(result["ranks"], expected, strict=True):
        for figures in rank, *rank["steps"]:
            assert [1000 * figures[key] for key in ASCEND_COLUMNS] == pytest.approx(stored, rel=0.01)
        assert [step["step"] for step in rank["steps"]] == [50]
    assert all(gap["host_activity"] for gap in result["idle_gaps"]) and result["kernels"]


def test_a_real_pipeline_has_its_stages(summary, shared_dir):
    stages = summary(shared_dir / "samples" / "ascend" / "pp2dp2-4rank")["stages"]
    assert [stage["ranks"] for stage in stages] == [[0, 1], [2, 3]]
